target_link_options(${target} PRIVATE LINKER:--wrap=noh__os_map,--wrap=realloc,--wrap=aligned_alloc)
