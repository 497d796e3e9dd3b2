/* An Uno in simavr, with its serial line on standard input. Argument: a bootloader's hex file.
   A pty has no DTR, so the chip is held in reset until the first byte comes. */
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include <simavr/sim_avr.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_hex.h>

#define MILLISECOND 16000 /* cycles */

static int has_room = 1, busy;

static void on_output(avr_irq_t *irq, uint32_t value, void *unused)
{
    unsigned char byte = value;
    busy = write(STDIN_FILENO, &byte, 1) == 1;
}

static void on_flow(avr_irq_t *irq, uint32_t value, void *is_on)
{
    if (is_on || value)
        has_room = is_on != NULL;
}

int main(int argc, char **argv)
{
    uint32_t size, start, flags = 0;
    uint8_t *bootloader = read_ihex_file(argv[1], &size, &start);
    avr_t *avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    avr->frequency = 1000 * MILLISECOND;
    memcpy(avr->flash + start, bootloader, size);
    avr->pc = avr->reset_pc = start;
    avr->codeend = avr->flashend;
    avr_regbit_set(avr, avr->reset_flags.extrf);

    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
    avr_irq_t *uart = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
    avr_irq_register_notify(uart + UART_IRQ_OUTPUT, on_output, NULL);
    avr_irq_register_notify(uart + UART_IRQ_OUT_XON, on_flow, avr);
    avr_irq_register_notify(uart + UART_IRQ_OUT_XOFF, on_flow, NULL);

    struct pollfd line = {STDIN_FILENO, POLLIN, 0};
    poll(&line, 1, -1);
    for (int quiet = 0;; quiet = busy ? 0 : quiet + 1) {
        unsigned char byte;
        busy = 0;
        /* Once the line is quiet, time passes no faster than on a board, or the bootloader would give up. */
        while (has_room && poll(&line, 1, !busy && quiet > 20) > 0) {
            if (read(STDIN_FILENO, &byte, 1) != 1)
                return 0;
            avr_raise_irq(uart + UART_IRQ_INPUT, byte);
            busy = 1;
        }
        for (avr_cycle_count_t end = avr->cycle + MILLISECOND; avr->cycle < end;)
            if (avr_run(avr) == cpu_Crashed)
                return 1;
    }
}
