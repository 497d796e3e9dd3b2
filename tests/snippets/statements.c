/* Runs a snippet of statements, with what the manual takes as given: a blocked pump's readings, room for
 * their codes, and the bytes of the image that the argument names. */
#include <stdio.h>

static const float readings[] = {2 /* normal */, 2972, 27.8f, 85.9f, 1.86f, 56.9f};
static int16_t x[sizeof readings / sizeof *readings];
static uint8_t bytes[1 << 16];

static void stop_the_pump(void) { puts("stopped"); }

int main(int count, char **arguments)
{
    uint32_t length = count > 1 ? (uint32_t)fread(bytes, 1, sizeof bytes, fopen(arguments[1], "rb")) : 0;
#include "snippet.inc"
    return 0;
}
