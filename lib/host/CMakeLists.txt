adgen_library(host DEPENDS adgen_derive adgen_plan)
