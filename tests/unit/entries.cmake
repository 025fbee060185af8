target_link_options(${target} PRIVATE LINKER:--wrap=noh__realloc,--wrap=free)
