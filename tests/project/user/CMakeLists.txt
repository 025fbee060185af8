# A user's project. It fetches noh if URL is set, and else finds it. PARTS names what it uses beside
# the core.
cmake_minimum_required(VERSION 3.21)
project(user C)

if(URL)
  include(FetchContent)
  FetchContent_Declare(noh GIT_REPOSITORY ${URL} GIT_TAG v${VERSION})
  FetchContent_MakeAvailable(noh)
else()
  find_package(noh ${VERSION} REQUIRED COMPONENTS ${PARTS})
  find_package(noh REQUIRED) # as a second dependency of the project might
endif()

add_executable(core core.c)
target_link_libraries(core PRIVATE noh::noh)
noh_accept_native(core)

add_executable(shared_core core.c)
target_link_libraries(shared_core PRIVATE noh::noh-shared)
set_target_properties(shared_core PROPERTIES OUTPUT_NAME core RUNTIME_OUTPUT_DIRECTORY shared)

foreach(part IN LISTS PARTS)
  add_executable(${part} ${part}.c)
  target_link_libraries(${part} PRIVATE noh::noh-${part})
endforeach()
