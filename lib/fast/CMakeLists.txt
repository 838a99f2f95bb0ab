adgen_library(fast DEPENDS adgen_plan)
