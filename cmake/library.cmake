# libnoh.a and libnoh.so, from one set of objects.

# The folders of src/. Each may include only those before it.
set(noh_layers os base mem value sched gc actor par inspect runtime)

list(TRANSFORM noh_layers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.c" OUTPUT_VARIABLE patterns)
file(GLOB library_sources CONFIGURE_DEPENDS ${patterns})

add_library(noh_objects OBJECT ${library_sources})
set_target_properties(noh_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                             C_VISIBILITY_PRESET hidden)
target_compile_options(noh_objects PRIVATE -fno-semantic-interposition)
target_link_libraries(noh_objects PRIVATE noh_private)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

add_library(noh_static STATIC $<TARGET_OBJECTS:noh_objects>)
add_library(noh_shared SHARED $<TARGET_OBJECTS:noh_objects>)
foreach(library noh_static noh_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME noh)
  target_include_directories(${library} INTERFACE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${library} INTERFACE ${noh_sanitizer_flags})
endforeach()

set_target_properties(noh_shared PROPERTIES VERSION ${PROJECT_VERSION}
                                            SOVERSION ${PROJECT_VERSION_MAJOR})
# The library's calls to its own public functions skip the procedure linkage table.
target_link_options(noh_shared PRIVATE LINKER:-Bsymbolic-functions)
if(NOT NOH_SANITIZE) # clang leaves a sanitizer's functions for the program to supply
  target_link_options(noh_shared PRIVATE LINKER:--no-undefined)
endif()

if(BUILD_SHARED_LIBS)
  add_library(noh::noh ALIAS noh_shared)
else()
  add_library(noh::noh ALIAS noh_static)
endif()
