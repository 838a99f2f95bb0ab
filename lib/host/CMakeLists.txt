adgen_library(host DEPENDS adgen_derive adgen_plan adgen_reproduce)
