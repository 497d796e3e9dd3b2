/* Runs on the target: takes one row of a stream, which is a flag to call start and then a sample. */
#include "model.h"

static model_window window;

int model_feed(const int16_t *row, int16_t *x)
{
    if (row[0])
        model_start(&window);
    int label = model_push(&window, row + 1);
    if (label != MODEL_WAITING)
        model_features(&window, x);
    return label;
}
