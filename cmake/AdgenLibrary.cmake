# Settings that every target of adgen's own shares.
add_library(adgen_options INTERFACE)
target_include_directories(adgen_options INTERFACE ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(adgen_options SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(adgen_options INTERFACE LLVM)
target_compile_options(adgen_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers
                                               $<$<BOOL:${ADGEN_WERROR}>:-Werror>)

# adgen_library(NAME [DEPENDS target...]) builds the current folder's sources as adgen_NAME.
function(adgen_library name)
  cmake_parse_arguments(ARG "" "" "DEPENDS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(adgen_${name} STATIC ${sources})
  target_link_libraries(adgen_${name} PUBLIC adgen_options ${ARG_DEPENDS})
  set_property(GLOBAL APPEND PROPERTY ADGEN_LIBRARIES adgen_${name})
endfunction()
