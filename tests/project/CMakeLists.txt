# Checks on the project as a whole: each way to get it, what it exports, and how it is layered.

set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_test(NAME pkg-config COMMAND ${here}/pkg_config.sh)
add_test(NAME find-package COMMAND ${here}/find_package.sh)
add_test(NAME deb COMMAND ${here}/deb.sh)
add_test(NAME sources COMMAND ${here}/sources.sh ${PROJECT_BINARY_DIR}/tests/abi/libraries)
set(outside pkg-config find-package deb sources)
set(environment CC=${CMAKE_C_COMPILER} CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND}
                CMAKE_GENERATOR=${CMAKE_GENERATOR} SOURCE=${PROJECT_SOURCE_DIR}
                BUILD=${PROJECT_BINARY_DIR} LIBDIR=${CMAKE_INSTALL_LIBDIR}
                VERSION=${PROJECT_VERSION})
set_tests_properties(${outside} PROPERTIES ENVIRONMENT "${environment}")
noh_limit_tests(${outside})
math(EXPR whole_build "3 * ${NOH_TEST_TIMEOUT}")
set_tests_properties(sources PROPERTIES FIXTURES_SETUP debug_libraries TIMEOUT ${whole_build}
                                        COST 100) # the longest test starts first

add_test(NAME symbols COMMAND ${here}/symbols.sh $<TARGET_FILE:noh_shared>
                              $<TARGET_FILE:noh_static>)
foreach(part io remote)
  add_test(NAME symbols-${part} COMMAND ${here}/symbols.sh $<TARGET_FILE:noh_${part}_shared>
                                        $<TARGET_FILE:noh_${part}_static>)
endforeach()
add_test(NAME layers COMMAND ${here}/layers.sh ${PROJECT_SOURCE_DIR}/src ${noh_layers} io remote)
add_test(NAME native COMMAND ${here}/native.py ${CMAKE_COMMAND} ${CMAKE_C_COMPILER}
                             ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
noh_limit_tests(symbols symbols-io symbols-remote layers native)

# Each install rewrites the build's noh.pc.
set_tests_properties(pkg-config find-package deb native PROPERTIES RESOURCE_LOCK noh.pc)
