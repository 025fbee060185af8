# On Windows: what the DLL exports, and a program that uses it.

add_executable(dll_user dll/user.c dll/final.c)
target_link_libraries(dll_user PRIVATE noh_shared)
add_test(NAME dll/program COMMAND dll_user)
add_test(NAME dll/failure COMMAND sh -c [["$@"; test $? = 1]] sh ${wine}
                                  $<TARGET_FILE:dll_user> fail)

if(TARGET noh_io_shared)
  set(io_library $<TARGET_FILE:noh_io_shared>)
  add_executable(dll_io dll/io.c)
  target_link_libraries(dll_io PRIVATE noh_io_shared)
  add_test(NAME dll/io COMMAND dll_io)
  noh_limit_tests(dll/io)
endif()

add_test(NAME dll/exports COMMAND ${CMAKE_CURRENT_LIST_DIR}/exports.sh ${CMAKE_OBJDUMP}
                                  $<TARGET_FILE:noh_shared> ${io_library})
noh_limit_tests(dll/program dll/failure dll/exports)
