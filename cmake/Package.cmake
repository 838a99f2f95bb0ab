# The Debian package, which `cpack` makes in the build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The adgen maintainers <adgen@localhost>" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "source-to-source differentiator for CUDA")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "adgen reads annotated CUDA kernels and host functions, and writes their
adjoints or tangents as readable CUDA. It checks gradients without a GPU.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

# dpkg-shlibdeps finds the shared libraries, but can miss LLVM's. adgen also reads Clang's headers and the C++ library's.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libllvm${LLVM_VERSION_MAJOR}, libclang-common-${LLVM_VERSION_MAJOR}-dev, libstdc++-12-dev | libstdc++-dev")

# Only recommended, because toolkits are often installed without apt. These are the names of NVIDIA's packages.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS cuda-toolkit-12-9)
if(LLVM_VERSION_MAJOR GREATER_EQUAL 22)
  string(PREPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS "cuda-toolkit-13-0 | ")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, cmake (>= 3.24)")

include(CPack)
