adgen_library(pipeline DEPENDS adgen_frontend adgen_normalize adgen_derive adgen_plan adgen_fast adgen_reproduce
              adgen_host adgen_emit)
