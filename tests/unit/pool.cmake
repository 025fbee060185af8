target_link_options(${target} PRIVATE LINKER:--wrap=noh__os_map,--wrap=noh__os_unmap)
