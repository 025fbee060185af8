add_library(os_plugin MODULE ${CMAKE_CURRENT_LIST_DIR}/fixtures/os_plugin.c)
target_link_libraries(os_plugin PRIVATE noh_private noh_static)
add_dependencies(${target} os_plugin)
target_compile_definitions(${target} PRIVATE OS_PLUGIN="$<TARGET_FILE:os_plugin>")
