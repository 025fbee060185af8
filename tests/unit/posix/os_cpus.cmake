target_link_options(${target} PRIVATE LINKER:--wrap=sched_getaffinity
                                      LINKER:--wrap=noh__os_cpus_under_quota)
