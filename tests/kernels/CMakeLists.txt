# One test a file, named FOLDER/NAME, and forward/FOLDER/NAME in forward mode. test-kernel says what each outcome demands.

# This needs compare-and-swap, and must be refused at a line.
set(unsupported pitfalls/atomic_max_by_swap)

# The files in host ask for both modes themselves, and fast is about adjoints.
set(built_forward core pitfalls)
set(checked_forward rules features)  # without nvcc, which would take minutes more

find_program(ADGEN_HOST_CXX g++ REQUIRED)

function(add_kernel_test name)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-kernel ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS kernels TIMEOUT 300 ENVIRONMENT
    "ADGEN=$<TARGET_FILE:adgen>;${nvcc_environment};HOST_CXX=${ADGEN_HOST_CXX}")
endfunction()

function(add_kernel_tests group folder usual_outcome)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cu)
  list(FILTER files EXCLUDE REGEX "\\.hand\\.cu$")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM stem)
    set(outcome ${usual_outcome})
    if(${group}/${stem} IN_LIST unsupported)
      set(outcome unsupported)
    endif()
    add_kernel_test(${group}/${stem} ${outcome} ${file})
    if(group IN_LIST built_forward)
      add_kernel_test(forward/${group}/${stem} ${outcome} ${file} forward)
    elseif(group IN_LIST checked_forward)
      add_kernel_test(forward/${group}/${stem} checks ${file} forward)
    endif()
  endforeach()
endfunction()

foreach(group core pitfalls rules features fast host)
  add_kernel_tests(${group} ${group} passes)
endforeach()
add_kernel_tests(bench ${PROJECT_SOURCE_DIR}/tests/bench/kernels passes)
add_kernel_tests(refuse refuse refused)
