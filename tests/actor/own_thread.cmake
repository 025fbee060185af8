target_link_options(${target} PRIVATE LINKER:--wrap=noh__os_thread_start)
