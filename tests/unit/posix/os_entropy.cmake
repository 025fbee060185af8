target_link_options(${target} PRIVATE LINKER:--wrap=getrandom,--wrap=read)
