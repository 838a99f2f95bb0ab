adgen_library(emit DEPENDS adgen_tree ${ADGEN_CLANG_LIBRARY})
