adgen_library(reproduce DEPENDS adgen_plan)
