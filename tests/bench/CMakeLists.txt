add_executable(adgen_bench main.cpp driver.cpp)
target_link_libraries(adgen_bench PRIVATE adgen_pipeline CLI11::CLI11)
target_compile_definitions(adgen_bench PRIVATE ADGEN_BENCH_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
set_target_properties(adgen_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Nothing is timed here: these keep the benchmark compiling.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/trial)
add_test(NAME bench/write COMMAND adgen_bench ${folder} composite propagate)
add_test(NAME bench/build COMMAND ${folder}/run --build-only composite propagate)
set_tests_properties(bench/write PROPERTIES FIXTURES_SETUP bench_folder)
set_tests_properties(bench/build PROPERTIES FIXTURES_REQUIRED bench_folder
  ENVIRONMENT "NVCC=${CUDAToolkit_NVCC_EXECUTABLE};BENCH_ARCH=sm_75")
add_test(NAME bench/report COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-report)

if(ADGEN_ALL_TESTS)
  file(GLOB variants CONFIGURE_DEPENDS variants/*.cu)
  foreach(file IN LISTS variants)
    cmake_path(GET file STEM stem)
    add_test(NAME bench/${stem} COMMAND adgen check ${file})
    set_tests_properties(bench/${stem} PROPERTIES LABELS kernels TIMEOUT 300)
  endforeach()
endif()
