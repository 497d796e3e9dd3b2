/* Prints the class of each row of readings, from a compiled model or from an image at an odd address. */
#include "board.h"
#include "model.h"

static const union {
    uint32_t bits[MODEL_N_INPUTS];
    float readings[MODEL_N_INPUTS];
} rows[] = {
#include "readings.inc"
};

#ifdef RULEBIT_IMAGE_H
__attribute__((aligned(4))) static const uint8_t bytes[] = {
    0,
#include "image.inc"
};
#define PREDICT(x) model_predict(&image, x)
#else
#define PREDICT(x) model_predict(x)
#endif

int main(void)
{
#ifdef RULEBIT_IMAGE_H
    rulebit_image image;
    if (model_open(&image, bytes + 1, sizeof bytes - 1) != RULEBIT_OK)
        return 1;
#endif
    for (unsigned row = 0; row < sizeof rows / sizeof *rows; row++) {
        int16_t x[MODEL_N_INPUTS];
        char name[MODEL_CLASS_NAME_SIZE];
        model_encode(rows[row].readings, x);
        board_print(model_class_name(PREDICT(x), name));
        board_print("\n");
    }
    return 0;
}
