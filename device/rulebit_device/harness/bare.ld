/* No vector table and no start-up code: the program holds only what its entry points need. */
SECTIONS
{
    . = flash_start;
    .text : { *(.text .text.*) *(.rodata .rodata.* .srodata .srodata.*) }

    . = ram_start;
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : { *(.bss .bss.* .sbss .sbss.* COMMON) }

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame* .note*) }
}
