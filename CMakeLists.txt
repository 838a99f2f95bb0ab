cmake_minimum_required(VERSION 3.25)
project(adgen VERSION 0.1.0 LANGUAGES C CXX)  # LLVM's package needs C

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(ADGEN_BUILD_TESTS "Build adgen's tests" ${PROJECT_IS_TOP_LEVEL})
option(ADGEN_ALL_TESTS "Add the tests that take too long for every change" OFF)
option(ADGEN_WERROR "Treat compiler warnings as errors" OFF)
option(ADGEN_SANITIZE "Build with ASan and UBSan; needs Clang" OFF)

include(cmake/Toolchain.cmake)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

include(cmake/AdgenLibrary.cmake)

add_subdirectory(lib)
add_subdirectory(tool)
include(cmake/package/AdgenAddGradients.cmake)  # for a project that adds this folder
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  include(cmake/Package.cmake)
endif()
if(ADGEN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
