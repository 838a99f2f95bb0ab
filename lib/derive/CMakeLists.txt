adgen_library(derive DEPENDS adgen_analysis adgen_tidy)
