target_link_options(${target} PRIVATE LINKER:--wrap=noh__sched_inject)
