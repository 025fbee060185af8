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
