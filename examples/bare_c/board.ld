/* The nRF51822 of the first micro:bit. */
MEMORY {
    flash (rx) : ORIGIN = 0, LENGTH = 256K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
stack_top = ORIGIN(ram) + LENGTH(ram);

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
    .data : { *(.data*) *(.bss*) *(COMMON) } > ram
}
ASSERT(SIZEOF(.data) == 0, "reset() in board.c does not set up static variables")
