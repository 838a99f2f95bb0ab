# One test a file, named FOLDER/NAME. test-kernel says what each outcome demands.

# This needs compare-and-swap, and must be refused at a line.
set(unsupported pitfalls/atomic_max_by_swap)

find_program(ADGEN_HOST_CXX g++ REQUIRED)

function(add_kernel_tests group folder usual_outcome)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cu)
  list(FILTER files EXCLUDE REGEX "\\.hand\\.cu$")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM stem)
    set(outcome ${usual_outcome})
    if(${group}/${stem} IN_LIST unsupported)
      set(outcome unsupported)
    endif()
    add_test(NAME ${group}/${stem} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-kernel ${outcome} ${file})
    set_tests_properties(${group}/${stem} PROPERTIES LABELS kernels TIMEOUT 300 ENVIRONMENT
      "ADGEN=$<TARGET_FILE:adgen>;${nvcc_environment};HOST_CXX=${ADGEN_HOST_CXX}")
  endforeach()
endfunction()

foreach(group core pitfalls rules features fast host)
  add_kernel_tests(${group} ${group} passes)
endforeach()
add_kernel_tests(bench ${PROJECT_SOURCE_DIR}/tests/bench/kernels passes)
add_kernel_tests(refuse refuse refused)
