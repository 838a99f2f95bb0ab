adgen_library(explain DEPENDS adgen_emit)
