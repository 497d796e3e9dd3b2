/* emlearn's function takes and returns int32_t, which an AVR passes in other registers than an int. */
#include "forest.h"

int forest_predict(const int16_t *x, int inputs)
{
    return (int)model_predict(x, inputs);
}
