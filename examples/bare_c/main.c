/* Classifies a few rows of pump readings, on a Cortex-M0 with no C library. */
#include "board.h"
#include "pump.h"

/* mode, rpm, flow, inlet pressure, vibration, bearing temperature: the order of pump.csv. */
static const float rows[][PUMP_N_INPUTS] = {
    {PUMP_CATEGORY_MODE_NORMAL, 2891, 41.9f, 87.4f, 1.41f, 44.9f}, /* healthy */
    {PUMP_CATEGORY_MODE_NORMAL, 2972, 27.8f, 85.9f, 1.86f, 56.9f}, /* blocked */
    {PUMP_CATEGORY_MODE_NORMAL, 2898, 33.1f, 67.5f, 3.29f, 50.0f}, /* cavitation */
    {PUMP_CATEGORY_MODE_NORMAL, 2885, 37.9f, 90.0f, 3.65f, 67.7f}, /* worn bearing */
};

int main(void)
{
    for (unsigned row = 0; row < sizeof rows / sizeof *rows; row++) {
        int16_t x[PUMP_N_INPUTS];
        char name[PUMP_CLASS_NAME_SIZE];
        pump_encode(rows[row], x);
        board_print(pump_class_name(pump_predict(x), name));
        board_print("\n");
    }
    return 0;
}
