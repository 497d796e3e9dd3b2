/* The program of a project that takes the pump's package. */
#include "pump.h"

int main(void)
{
    int16_t x[PUMP_N_INPUTS] = {0};
    return pump_predict(x) >= PUMP_N_CLASSES;
}
