# NAME.c is the tests io/NAME/1, io/NAME/2 and io/NAME/8, with that many workers, and io/NAME/libuv.

set(variants 1 2 8)
if(NOT WIN32) # there libuv is the only path
  list(APPEND variants libuv)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c ${noh_system}/*.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WLE)
  add_executable(io_${name} ${source})
  target_link_libraries(io_${name} PRIVATE noh_io_static noh_test_support)
  foreach(variant IN LISTS variants)
    set(environment NOH_WORKERS=${variant} NOH_IO=)
    if(variant STREQUAL "libuv")
      set(environment NOH_WORKERS=2 NOH_IO=libuv)
    endif()
    add_test(NAME io/${name}/${variant} COMMAND io_${name})
    set_tests_properties(io/${name}/${variant} PROPERTIES ENVIRONMENT "${environment}")
    noh_limit_tests(io/${name}/${variant})
  endforeach()
endforeach()

# To interrupt system calls, and to cut them short.
target_link_options(io_traffic PRIVATE LINKER:--wrap=noh__system_network)
