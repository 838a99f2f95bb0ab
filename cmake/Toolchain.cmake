# Finds LLVM, Clang's library and the CUDA toolkit, and refuses versions that adgen does not support.
set(ADGEN_LLVM_VERSIONS 22 19)  # the first is preferred

if(LLVM_DIR)
  find_package(LLVM REQUIRED CONFIG)
endif()
foreach(version IN LISTS ADGEN_LLVM_VERSIONS)
  if(NOT LLVM_FOUND)
    find_package(LLVM ${version}.1 QUIET CONFIG HINTS /usr/lib/llvm-${version}/lib/cmake/llvm)
  endif()
endforeach()
if(NOT LLVM_VERSION_MAJOR IN_LIST ADGEN_LLVM_VERSIONS)
  list(JOIN ADGEN_LLVM_VERSIONS " or " wanted)
  set(found "none was found")
  if(LLVM_FOUND)
    set(found "${LLVM_DIR} holds LLVM ${LLVM_PACKAGE_VERSION}")
  endif()
  message(FATAL_ERROR "adgen needs LLVM ${wanted}, but ${found}. Install one with Clang's development files, "
                      "and name it as in -DLLVM_DIR=/usr/lib/llvm-22/lib/cmake/llvm.")
endif()
find_library(ADGEN_CLANG_LIBRARY clang-cpp PATHS ${LLVM_LIBRARY_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)

# Debian 12's CMake fails on a toolkit without nvToolsExt, such as CUDA 13, if the project asks for 3.25.
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
find_package(CUDAToolkit 12 REQUIRED)
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.25)
