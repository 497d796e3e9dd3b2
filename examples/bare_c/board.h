#ifndef BOARD_H
#define BOARD_H

/* Prints through the debugger or emulator. On a chip with neither attached, it faults. */
void board_print(const char *text);

#endif
