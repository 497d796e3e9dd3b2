/* Runs on the host: calls one function of a simulated AVR on each row of rows.bin.
   It writes each call's figures to calls.bin, and what the call wrote to written.bin. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <simavr/sim_avr.h>

#define MOST_CYCLES 160000000 /* ten seconds at 16 MHz */
#define OUT_MASK 0xfe0f
#define OUT_SPH 0xbe0e
#define OUT_SPL 0xbe0d

struct call {
    int32_t result, cycles, stack;
};

static void require(int holds, const char *problem)
{
    if (!holds) {
        fprintf(stderr, "%s\n", problem);
        exit(1);
    }
}

static FILE *open_file(const char *name, const char *mode)
{
    FILE *file = fopen(name, mode);
    require(file != NULL, name);
    return file;
}

static unsigned get_pair(const avr_t *avr, int low)
{
    return avr->data[low] | avr->data[low + 1] << 8;
}

static void set_pair(avr_t *avr, int low, unsigned value)
{
    avr->data[low] = value & 0xff;
    avr->data[low + 1] = value >> 8 & 0xff;
}

/* Ends early if the stack outgrows `room` bytes. The stack includes the return address. */
static struct call call(avr_t *avr, unsigned entry, unsigned first, unsigned second, int room)
{
    set_pair(avr, 24, first);
    set_pair(avr, 22, second);
    set_pair(avr, avr->ramend - 1, 0);
    set_pair(avr, R_SPL, avr->ramend - 2);
    avr->pc = entry;

    avr_cycle_count_t start = avr->cycle;
    int depth = 2, deepest = 2, half_written = 0;
    while (depth > 0 && deepest <= room) {
        /* Between the writes of its two halves, the stack pointer can be 255 bytes off. */
        unsigned opcode = (avr->flash[avr->pc] | avr->flash[avr->pc + 1] << 8) & OUT_MASK;
        if (opcode == OUT_SPH || opcode == OUT_SPL)
            half_written = opcode == OUT_SPH;
        require(avr_run(avr) == cpu_Running, "The chip crashed.");
        require(avr->cycle - start < MOST_CYCLES, "A call did not return.");
        if (!half_written)
            depth = avr->ramend - (int)get_pair(avr, R_SPL);
        if (depth > deepest)
            deepest = depth;
    }
    return (struct call){(int16_t)get_pair(avr, 24), (int32_t)(avr->cycle - start), deepest};
}

/* Arguments: the chip, the function's address, its two arguments, and the bytes of lasting RAM, of a row,
   and of the output. RAM holds those three in that order. */
int main(int argc, char **argv)
{
    require(argc == 8, "There must be seven arguments.");
    unsigned entry = atoi(argv[2]), first = atoi(argv[3]), second = atoi(argv[4]);
    unsigned statics = atoi(argv[5]), row_size = atoi(argv[6]), output_size = atoi(argv[7]);

    avr_t *avr = avr_make_mcu_by_name(argv[1]);
    require(avr != NULL && avr_init(avr) == 0, "simavr has no such chip.");
    unsigned ram = avr->ioend + 1, row = ram + statics, output = row + row_size;
    int room = avr->ramend + 1 - (int)(output + output_size);
    require(fread(avr->flash, 1, avr->flashend + 1, open_file("flash.bin", "rb")) > 0, "flash.bin");
    require(fread(avr->data + ram, 1, statics, open_file("ram.bin", "rb")) == statics, "ram.bin");
    avr->codeend = avr->flashend;
    avr->data[1] = 0; /* the ABI's zero register */

    FILE *rows = open_file("rows.bin", "rb");
    FILE *calls = open_file("calls.bin", "wb"), *written = open_file("written.bin", "wb");
    struct call done = {0};
    while (done.stack <= room && fread(avr->data + row, row_size, 1, rows) == 1) {
        memset(avr->data + output, 0x5a, output_size);
        done = call(avr, entry, first, second, room);
        fwrite(&done, sizeof done, 1, calls);
        fwrite(avr->data + output, 1, output_size, written);
    }
    require(fflush(NULL) == 0, "The results could not be written.");
    return 0;
}
