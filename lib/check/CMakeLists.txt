adgen_library(check DEPENDS adgen_executor adgen_pipeline)
# Some of templates/check/ is compiled into adgen too, so that the CPU and the GPU are judged by the same code.
target_include_directories(adgen_check PUBLIC ${PROJECT_SOURCE_DIR}/templates)
