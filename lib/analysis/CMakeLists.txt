adgen_library(analysis DEPENDS adgen_tree)
