set(aligned_alloc aligned_alloc)
if(WIN32)
  set(aligned_alloc noh__os_aligned_new)
endif()
target_compile_definitions(${target} PRIVATE ALIGNED_ALLOC=${aligned_alloc})
target_link_options(${target} PRIVATE
                    LINKER:--wrap=noh__os_map,--wrap=realloc,--wrap=${aligned_alloc})
