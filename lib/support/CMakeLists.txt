adgen_library(support)

file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/* ${PROJECT_SOURCE_DIR}/templates/*)
add_custom_command(
  OUTPUT resources.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=resources.inc
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedResources.cmake
  DEPENDS ${resources} ${PROJECT_SOURCE_DIR}/cmake/EmbedResources.cmake
  VERBATIM)
target_sources(adgen_support PRIVATE resources.inc)
target_include_directories(adgen_support PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH cuda_root)
set_source_files_properties(compiler_options.cpp PROPERTIES COMPILE_DEFINITIONS
  "ADGEN_CUDA_PATH=\"${cuda_root}\";ADGEN_CLANG_RESOURCE_DIR=\"${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}\"")
