/* A board's script names the regions FLASH, STORAGE and RAM, and then includes this. */
ENTRY(reset)

SECTIONS {
    .text : {
        KEEP(*(.vectors))
        *(.text* .rodata*)
        . = ALIGN(4);
        constructors_start = .;
        KEEP(*(SORT(.init_array*)))
        constructors_end = .;
    } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH

    .data : ALIGN(8) {
        data_start = .;
        *(.data*)
        . = ALIGN(8);
        data_end = .;
    } > RAM AT > FLASH
    .bss (NOLOAD) : {
        bss_start = .;
        *(SORT_BY_ALIGNMENT(.bss*) COMMON)
        . = ALIGN(4);
        bss_end = .;
    } > RAM
}

data_image = LOADADDR(.data);
storage_start = ORIGIN(STORAGE);
storage_end = ORIGIN(STORAGE) + LENGTH(STORAGE);
stack_top = ORIGIN(RAM) + LENGTH(RAM);
ASSERT(stack_top - bss_end >= 2560, "less than 2.5 KiB of RAM is left for the stack")
