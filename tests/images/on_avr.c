/* Sends the status of an image in program memory, and the class of each row, to simavr's serial port. */
#include <avr/pgmspace.h>
#include <avr/sleep.h>

#include "model.h"

static const uint8_t bytes[] PROGMEM = {
#include "image.inc"
};
static const int16_t rows[][MODEL_N_INPUTS] = {
#include "rows.inc"
};

static void send(int letter)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = (uint8_t)letter;
}

int main(void)
{
    rulebit_image image;
    UCSR0B = _BV(TXEN0);
    send('0' + model_open(&image, bytes, sizeof bytes));
    for (unsigned row = 0; row < sizeof rows / sizeof *rows; row++)
        send('a' + model_predict(&image, rows[row]));
    send('\n');
    sleep_mode(); /* with interrupts off, this ends the simulation */
    return 0;
}
