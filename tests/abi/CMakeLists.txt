# The ABI, against its baseline. The test `sources` leaves libraries with debug information here.

add_test(NAME abi COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/baseline.py check libraries)
set_tests_properties(abi PROPERTIES FIXTURES_REQUIRED debug_libraries)

add_test(NAME abi-inlined COMMAND ${CMAKE_C_COMPILER} -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
                                  ${CMAKE_CURRENT_SOURCE_DIR}/inlined.c)

noh_limit_tests(abi abi-inlined)
set_tests_properties(abi abi-inlined PROPERTIES LABELS project)
