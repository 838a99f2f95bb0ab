adgen_library(normalize DEPENDS adgen_analysis)
