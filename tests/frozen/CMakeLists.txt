# The test frozen/NAME for each programs/NAME.expected, against an installed noh.

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)

add_test(NAME frozen-install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR}
                                     --prefix ${prefix})
set_tests_properties(frozen-install PROPERTIES FIXTURES_SETUP frozen RESOURCE_LOCK noh.pc)
add_test(NAME frozen-remove COMMAND ${CMAKE_COMMAND} -E rm -rf ${prefix})
set_tests_properties(frozen-remove PROPERTIES FIXTURES_CLEANUP frozen)

file(GLOB outputs CONFIGURE_DEPENDS programs/*.expected)
foreach(output IN LISTS outputs)
  get_filename_component(name ${output} NAME_WLE)
  add_test(NAME frozen/${name} COMMAND ${here}/build_and_run.py ${name}
                                       ${prefix}/${CMAKE_INSTALL_LIBDIR} ${CMAKE_C_COMPILER})
  set_tests_properties(frozen/${name} PROPERTIES FIXTURES_REQUIRED frozen
                                                 ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench)
endforeach()

add_test(NAME frozen-whole COMMAND ${here}/whole.py $<TARGET_FILE:noh_shared>
                                   $<TARGET_FILE:noh_io_shared> $<TARGET_FILE:noh_remote_shared>)

get_property(tests DIRECTORY PROPERTY TESTS)
noh_limit_tests(${tests})
set_tests_properties(${tests} PROPERTIES LABELS project)
