# libnoh.a and libnoh.so, from one set of objects.

# The folders of src/. Each may include only those before it.
set(noh_layers os base mem value sched gc actor par inspect sim runtime)

list(TRANSFORM noh_layers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.c" OUTPUT_VARIABLE patterns)
file(GLOB library_sources CONFIGURE_DEPENDS ${patterns}
                                            ${PROJECT_SOURCE_DIR}/src/os/${noh_system}/*.c)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
if(WIN32)
  set(noh_system_libraries synchronization bcrypt ntdll)
  set(noh_system_flags "-lsynchronization -lbcrypt -lntdll") # the same, for pkg-config
else()
  set(noh_system_libraries Threads::Threads ${CMAKE_DL_LIBS})
  set(noh_system_flags "-pthread -ldl")
endif()

# Makes TARGET_static and TARGET_shared, the files libNAME.*, and the alias noh::NAME.
function(noh_add_libraries target name)
  add_library(${target}_objects OBJECT ${ARGN})
  set_target_properties(${target}_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                     C_VISIBILITY_PRESET hidden)
  target_compile_options(${target}_objects PRIVATE -fno-semantic-interposition)
  target_link_libraries(${target}_objects PRIVATE noh_private)

  add_library(${target}_static STATIC $<TARGET_OBJECTS:${target}_objects>)
  add_library(${target}_shared SHARED $<TARGET_OBJECTS:${target}_objects>)
  foreach(library ${target}_static ${target}_shared)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME ${name})
    target_include_directories(${library} INTERFACE
                               $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${library} PRIVATE ${noh_system_libraries})
    target_link_options(${library} INTERFACE ${noh_sanitizer_flags})
  endforeach()

  set_target_properties(${target}_shared PROPERTIES VERSION ${PROJECT_VERSION}
                                                    SOVERSION ${PROJECT_VERSION_MAJOR})
  if(WIN32) # Windows has no visibility, and marks for export would spoil the static library.
    target_link_options(${target}_shared PRIVATE -static-libgcc
                        LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/dll_exports.map)
  else() # The library's calls to its own public functions skip the procedure linkage table.
    target_link_options(${target}_shared PRIVATE LINKER:-Bsymbolic-functions)
  endif()
  if(NOT NOH_SANITIZE) # clang leaves a sanitizer's functions for the program to supply
    target_link_options(${target}_shared PRIVATE LINKER:--no-undefined)
  endif()

  if(BUILD_SHARED_LIBS)
    add_library(noh::${name} ALIAS ${target}_shared)
  else()
    add_library(noh::${name} ALIAS ${target}_static)
  endif()
  add_dependencies(noh_libraries ${target}_static ${target}_shared)
endfunction()

add_custom_target(noh_libraries) # all that is installed
noh_add_libraries(noh noh ${library_sources})
