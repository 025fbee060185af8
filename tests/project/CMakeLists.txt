# Checks on the project as a whole: what it installs, what it exports, and how it is layered.

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME install COMMAND ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER} CMAKE=${CMAKE_COMMAND}
                              ${here}/install.sh ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR}
                              ${PROJECT_VERSION})
add_test(NAME symbols COMMAND ${here}/symbols.sh $<TARGET_FILE:noh_shared>
                              $<TARGET_FILE:noh_static>)
foreach(part io remote)
  add_test(NAME symbols-${part} COMMAND ${here}/symbols.sh $<TARGET_FILE:noh_${part}_shared>
                                        $<TARGET_FILE:noh_${part}_static>)
endforeach()
add_test(NAME layers COMMAND ${here}/layers.sh ${PROJECT_SOURCE_DIR}/src ${noh_layers} io remote)
noh_limit_tests(install symbols symbols-io symbols-remote layers)

add_test(NAME native COMMAND ${here}/native.py ${CMAKE_COMMAND} ${CMAKE_C_COMPILER}
                             ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
noh_limit_tests(native)
set_tests_properties(install native PROPERTIES RESOURCE_LOCK noh.pc) # each install rewrites it
