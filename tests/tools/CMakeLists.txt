# The program noh, and the files that programs write for it and for other readers.

if(NOT NOH_PROGRAMS)
  return()
endif()

add_executable(tools_subject subject.c)
target_compile_definitions(tools_subject PRIVATE _GNU_SOURCE=)
target_link_libraries(tools_subject PRIVATE noh_static)

foreach(name explore traces)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
  set_property(TEST ${name} PROPERTY ENVIRONMENT NOH=$<TARGET_FILE:noh_tool>
               BANK=$<TARGET_FILE:bank> SUBJECT=$<TARGET_FILE:tools_subject>
               SANITIZERS=${NOH_SANITIZE})
  noh_limit_tests(${name})
endforeach()

# NAME/seeds runs actor/NAME.c in the simulator, with NOH_TEST_SEED=1. A test in such a file that
# cannot be simulated calls only_for_real, and these files have no other kind.
set(only_for_real gc_triggers idle own_thread polled polled_random watching)
if(NOH_SANITIZE)
  set(seeds 2)
else()
  set(seeds 25)
endif()
file(GLOB sources CONFIGURE_DEPENDS ../actor/*.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WLE)
  if(NOT name IN_LIST only_for_real)
    add_test(NAME ${name}/seeds COMMAND noh_tool explore --seeds ${seeds} --jobs 1 --timeout 60 --
                                        $<TARGET_FILE:actor_${name}>)
    set_tests_properties(${name}/seeds PROPERTIES ENVIRONMENT NOH_TEST_SEED=1 LABELS seeds)
    noh_limit_tests(${name}/seeds)
  endif()
endforeach()
