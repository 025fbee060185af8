target_link_options(${target} PRIVATE LINKER:--wrap=pthread_create)
