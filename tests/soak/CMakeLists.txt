# The programs of `make soak`, and a moment of each as the tests soak/rounds and soak/faults.

if(CMAKE_CROSSCOMPILING)
  return()
endif()

file(GLOB deeds CONFIGURE_DEPENDS deeds/*.c)
add_library(soak_rounds STATIC agent.c arguments.c books.c drivers.c plan.c round.c watchdog.c
                               ${deeds})
target_link_libraries(soak_rounds PUBLIC noh_io_static noh_remote_fixtures)
target_compile_definitions(soak_rounds PRIVATE SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(soak soak.c stalls.c)
set_source_files_properties(stalls.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
target_link_libraries(soak PRIVATE soak_rounds)
foreach(function noh__os_thread_start noh__os_thread_join noh__os_wait epoll_wait ppoll)
  target_link_options(soak PRIVATE LINKER:--wrap=${function})
endforeach()

add_library(soak_refusals OBJECT refusals.c)
target_link_libraries(soak_refusals PRIVATE noh_private)
target_link_options(soak_refusals INTERFACE LINKER:--wrap=noh__os_map,--wrap=pthread_create)
if(NOH_SANITIZE)
  target_link_options(soak_refusals INTERFACE
                      LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)
else()
  target_compile_definitions(soak_refusals PRIVATE WHOLE_PROCESS)
endif()

add_executable(soak_faults faults.c sketches.c)
target_link_libraries(soak_faults PRIVATE soak_rounds soak_refusals)

add_executable(soak_traced_panic traced_panic.c)
target_link_libraries(soak_traced_panic PRIVATE noh_test_support soak_refusals)

add_test(NAME soak/rounds COMMAND soak --seconds 2)
add_test(NAME soak/faults COMMAND soak_faults --most 10)
add_test(NAME soak/traced_panic COMMAND soak_traced_panic)
noh_limit_tests(soak/rounds soak/faults soak/traced_panic)
# A round's seed says whether it stresses the collector.
set_property(TEST soak/rounds soak/faults APPEND PROPERTY ENVIRONMENT NOH_GC_STRESS=)
