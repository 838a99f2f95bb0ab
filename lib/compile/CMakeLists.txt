adgen_library(compile DEPENDS adgen_support ${ADGEN_CLANG_LIBRARY})
