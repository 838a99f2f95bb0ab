find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

get_property(libraries GLOBAL PROPERTY ADGEN_LIBRARIES)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(adgen_unit_tests ${unit_sources})
target_link_libraries(adgen_unit_tests PRIVATE ${libraries} GTest::gmock_main)
target_compile_definitions(adgen_unit_tests PRIVATE ADGEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(adgen_unit_tests PRIVATE ADGEN_PROGRAM="$<TARGET_FILE:adgen>")
target_precompile_headers(adgen_unit_tests PRIVATE ${ADGEN_COMMON_HEADERS} <gmock/gmock.h>)
target_compile_options(adgen_unit_tests PRIVATE -O0)  # they take longer to optimise than to run
add_dependencies(adgen_unit_tests adgen)

# What nvcc compiles in these tests never runs, so it needn't be optimised.
set(nvcc_environment "NVCC=${CUDAToolkit_NVCC_EXECUTABLE};NVCC_APPEND_FLAGS=--Ofast-compile=max")

# add_script_test(GROUP/NAME SCRIPT [ARGUMENT...]) runs a script of the current folder, with the tools in its environment.
function(add_script_test name script)
  cmake_path(GET name PARENT_PATH group)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${group} TIMEOUT 300 ENVIRONMENT
    "ADGEN=$<TARGET_FILE:adgen>;RUN_ON_CPU=$<TARGET_FILE:adgen_run_on_cpu>;${nvcc_environment}")
endfunction()

# The tests of the CMake package use a prefix that has been moved.
set(installed "${CMAKE_CURRENT_BINARY_DIR}/moved prefix")
add_script_test(cli/install install-and-move ${PROJECT_BINARY_DIR} ${installed})
set_tests_properties(cli/install PROPERTIES FIXTURES_SETUP installed)

add_script_test(unit/faults_fit_the_source faults/plant.py --dry-run)

add_subdirectory(launcher)
add_subdirectory(cli)
add_subdirectory(golden)
add_subdirectory(docs)
add_subdirectory(kernels)
add_subdirectory(targets)
add_subdirectory(python)
add_subdirectory(bench)
add_subdirectory(random)
add_subdirectory(fuzz)
gtest_discover_tests(adgen_unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit)
