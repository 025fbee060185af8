target_link_libraries(${target} PRIVATE noh_io_static)
