adgen_library(tidy DEPENDS adgen_tree)
