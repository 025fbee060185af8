target_link_options(${target} PRIVATE LINKER:--wrap=mmap,--wrap=munmap)
