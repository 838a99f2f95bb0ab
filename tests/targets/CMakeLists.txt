# A sample. test-target takes any file of tests/kernels that the targets don't refuse.
set(kernels ${PROJECT_SOURCE_DIR}/tests/kernels)
add_script_test(targets/cpu/portable test-target cpu ${CMAKE_CURRENT_SOURCE_DIR}/portable.cu)
add_script_test(targets/cpu/special test-target cpu ${kernels}/rules/special.cu)
if(ADGEN_ALL_TESTS)
  add_test(NAME targets/cpu/cub COMMAND adgen check --target cpu ${CMAKE_CURRENT_SOURCE_DIR}/cub.cu)
endif()
add_script_test(targets/cpu/program test-cpu-program)
add_script_test(targets/hip/portable test-target hip ${CMAKE_CURRENT_SOURCE_DIR}/portable.cu)
add_script_test(targets/hip/nbody test-target hip ${PROJECT_SOURCE_DIR}/tests/bench/kernels/nbody.cu)

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES LABELS targets ENVIRONMENT_MODIFICATION CLANG=set:${LLVM_TOOLS_BINARY_DIR}/clang++)
