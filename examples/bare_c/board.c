/* All that a Cortex-M needs to reach main, with Arm semihosting for output and exit. */
#include "board.h"

#include <stdint.h>

enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18, EXIT_NORMALLY = 0x20026, EXIT_WITH_ERROR = 0x20023 };

extern char stack_top[];
int main(void);

static void semihost(uintptr_t operation, uintptr_t argument)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text)
{
    semihost(SYS_WRITE0, (uintptr_t)text);
}

/* There is no static RAM to set up; board.ld sees to that. */
void reset(void)
{
    semihost(SYS_EXIT, main() == 0 ? EXIT_NORMALLY : EXIT_WITH_ERROR);
}

static void fault(void)
{
    semihost(SYS_EXIT, EXIT_WITH_ERROR);
}

__attribute__((used, section(".vectors"))) static const struct {
    char *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors = {stack_top, reset, fault, fault};
