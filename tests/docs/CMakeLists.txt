# The test docs/PAGE for the README and each page of the manual. pages.py describes what it checks.

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
list(JOIN noh_sanitizer_flags " " flags)
string(APPEND flags " ${CMAKE_EXE_LINKER_FLAGS}")
foreach(page IN LISTS pages ITEMS ${PROJECT_SOURCE_DIR}/docs/reference)
  get_filename_component(name ${page} NAME_WLE)
  add_test(NAME docs/${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pages.py ${page} --compiler ${CMAKE_C_COMPILER}
                   --archive $<TARGET_FILE:noh_static> --io-archive $<TARGET_FILE:noh_io_static>
                   --remote-archive $<TARGET_FILE:noh_remote_static> --flags=${flags})
  set_property(TEST docs/${name} PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench)
  noh_limit_tests(docs/${name})
endforeach()

# The reference is what the headers give today, and has every public name, with a comment.
add_test(NAME docs/headers COMMAND ${PROJECT_SOURCE_DIR}/scripts/write-reference --check)
noh_limit_tests(docs/headers)
