# Compiler settings for every target in this project. They do not reach a project that embeds it.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wmissing-prototypes)
if(NOH_WERROR)
  add_compile_options(-Werror)
endif()

set(noh_sanitizer_flags "")
if(NOH_SANITIZE)
  string(REPLACE + , sanitizers "${NOH_SANITIZE}")
  if(NOT sanitizers MATCHES "^(address,undefined|address|undefined|thread)$")
    message(FATAL_ERROR "NOH_SANITIZE is '${NOH_SANITIZE}'. Use address+undefined or thread.")
  endif()
  set(noh_sanitizer_flags -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  add_compile_options(${noh_sanitizer_flags} -fno-omit-frame-pointer)
  add_link_options(${noh_sanitizer_flags})
endif()

# For code that includes private headers. _GNU_SOURCE is empty so that a file may also define it.
add_library(noh_private INTERFACE)
target_include_directories(noh_private INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                 ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(noh_private INTERFACE _GNU_SOURCE=)

# The name of the folders, in src/ and tests/, that hold what differs between systems.
if(WIN32)
  set(noh_system windows)
  target_compile_definitions(noh_private INTERFACE _WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN)
  # Structs are as compact as elsewhere, and the `.set` of os/compiler.h stays with each file's code.
  target_compile_options(noh_private INTERFACE -mno-ms-bitfields -fno-lto)
else()
  set(noh_system posix)
endif()

if(NOH_CHECKED OR NOH_SANITIZE)
  target_compile_definitions(noh_private INTERFACE NOH_CHECKED=1)
endif()
if(NOH_SANITIZE MATCHES undefined) # gcc has no macro of its own for it
  target_compile_definitions(noh_private INTERFACE NOH_UNDEFINED_SANITIZER=1)
endif()
