# One test a file, named FOLDER/NAME, and forward/FOLDER/NAME in forward mode. test-kernel says what each outcome demands.

# This needs compare-and-swap, and must be refused at a line.
set(unsupported pitfalls/atomic_max_by_swap)

# The files in host ask for both modes themselves, and fast is about adjoints.
set(forward_groups core pitfalls rules features)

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
    set(reverse ${usual_outcome})
    set(forward ${usual_outcome})
    # Every change checks all adjoints. nvcc, and the tangents of the many features, get a third of the files each.
    string(MD5 hash ${stem})
    string(SUBSTRING ${hash} 0 4 hash)
    math(EXPR third "0x${hash} % 3")
    if(${group}/${stem} IN_LIST unsupported)
      set(reverse unsupported)
      set(forward unsupported)
    elseif(NOT ADGEN_ALL_TESTS AND usual_outcome STREQUAL "passes")
      if(group MATCHES "features|pitfalls" AND NOT third EQUAL 0)
        set(reverse checks)
      endif()
      if(group STREQUAL "features" AND NOT third EQUAL 1)
        set(forward "")
      elseif(NOT group STREQUAL "core")
        set(forward checks)
      endif()
    endif()
    add_kernel_test(${group}/${stem} ${reverse} ${file})
    if(forward AND group IN_LIST forward_groups)
      if(group MATCHES "rules|features")
        set(forward checks)
      endif()
      add_kernel_test(forward/${group}/${stem} ${forward} ${file} forward)
    endif()
  endforeach()
endfunction()

foreach(group core pitfalls rules features fast host reproducible)
  add_kernel_tests(${group} ${group} passes)
endforeach()
add_kernel_tests(bench ${PROJECT_SOURCE_DIR}/tests/bench/kernels passes)
add_kernel_tests(refuse refuse refused)
