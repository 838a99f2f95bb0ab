adgen_library(tree DEPENDS adgen_support)
