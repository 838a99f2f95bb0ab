adgen_library(plan DEPENDS adgen_analysis adgen_tidy)
