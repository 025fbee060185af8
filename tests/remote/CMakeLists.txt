# NAME.c is the tests remote/NAME/1, remote/NAME/2 and remote/NAME/8, with that many workers. Each
# starts the NATS servers that it needs.

find_program(NATS_SERVER nats-server PATHS /usr/sbin REQUIRED)

add_library(noh_remote_fixtures STATIC fixtures/broker.c fixtures/counter.c)
target_link_libraries(noh_remote_fixtures PUBLIC noh_remote_static noh_test_support
                                                 PkgConfig::NOH_NATS)
target_compile_definitions(noh_remote_fixtures PRIVATE NATS_SERVER="${NATS_SERVER}")
foreach(scenario close_in_traffic peer_loss)
  target_link_libraries(scenarios_${scenario} PRIVATE noh_remote_fixtures)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WLE)
  add_executable(remote_${name} ${source})
  target_link_libraries(remote_${name} PRIVATE noh_remote_fixtures)
  if(name STREQUAL "wire") # it has no actors
    add_test(NAME remote/wire COMMAND remote_wire)
    noh_limit_tests(remote/wire)
    continue()
  endif()
  foreach(workers 1 2 8)
    add_test(NAME remote/${name}/${workers} COMMAND remote_${name})
    set_tests_properties(remote/${name}/${workers} PROPERTIES ENVIRONMENT NOH_WORKERS=${workers})
    noh_limit_tests(remote/${name}/${workers})
  endforeach()
endforeach()
