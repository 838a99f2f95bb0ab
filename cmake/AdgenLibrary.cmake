# Settings that every target of adgen's own shares.
add_library(adgen_options INTERFACE)
target_include_directories(adgen_options INTERFACE ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(adgen_options SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(adgen_options INTERFACE LLVM)
target_compile_options(adgen_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers
                                               $<$<BOOL:${ADGEN_WERROR}>:-Werror>)
if(ADGEN_SANITIZE)
  # The executor calls code that it has compiled itself, on stacks that it abandons and uses again.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all)
  target_compile_options(adgen_options INTERFACE ${sanitizers} -g1 -D_GLIBCXX_ASSERTIONS
    "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,adgen_executor>:SHELL:-mllvm -asan-stack=0>")
  target_link_options(adgen_options INTERFACE ${sanitizers})
endif()

# A folder's files compile in batches, which about halves the time to build and to lint. So their private names must differ.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# Parsing these takes most of a file's time, in the compiler and in clang-tidy.
set(ADGEN_COMMON_HEADERS <algorithm> <cmath> <deque> <functional> <map> <memory> <numeric> <optional> <set> <span>
    <string> <variant> <vector> <llvm/ADT/STLExtras.h> <llvm/ADT/StringExtras.h> <llvm/Support/FileSystem.h>
    <llvm/Support/raw_ostream.h>)
file(CONFIGURE OUTPUT common_headers.cpp CONTENT "")
add_library(adgen_common_headers OBJECT ${PROJECT_BINARY_DIR}/common_headers.cpp)
target_link_libraries(adgen_common_headers PRIVATE adgen_options)
target_precompile_headers(adgen_common_headers PRIVATE ${ADGEN_COMMON_HEADERS})

# adgen_library(NAME [DEPENDS target...] [PRECOMPILE header...]) builds the current folder's sources as adgen_NAME.
function(adgen_library name)
  cmake_parse_arguments(ARG "" "" "DEPENDS;PRECOMPILE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(adgen_${name} STATIC ${sources})
  target_link_libraries(adgen_${name} PUBLIC adgen_options ${ARG_DEPENDS})
  if(ARG_PRECOMPILE)
    target_precompile_headers(adgen_${name} PRIVATE ${ADGEN_COMMON_HEADERS} ${ARG_PRECOMPILE})
  else()
    target_precompile_headers(adgen_${name} REUSE_FROM adgen_common_headers)
  endif()
  set_property(GLOBAL APPEND PROPERTY ADGEN_LIBRARIES adgen_${name})
endfunction()
