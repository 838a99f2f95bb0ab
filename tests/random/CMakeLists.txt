find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_test(NAME random/batch COMMAND Python3::Interpreter -B -m random_kernels
  --adgen $<TARGET_FILE:adgen> --families solo,cooperative --mode both --seed 2010 --count 12 --jobs 1)
add_test(NAME random/patterns COMMAND Python3::Interpreter -B -m random_kernels
  --adgen $<TARGET_FILE:adgen> --families patterns --mode both --seed 0 --count 9 --jobs 1)
add_test(NAME random/sequences COMMAND Python3::Interpreter -B -m random_kernels
  --adgen $<TARGET_FILE:adgen> --families sequences --mode both --seed 0 --count 5 --jobs 1)
if(ADGEN_ALL_TESTS)
  add_test(NAME random/generator COMMAND Python3::Interpreter -B -m unittest test_random_kernels)
endif()
get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests}
  PROPERTIES LABELS random TIMEOUT 600 COST 100
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} ENVIRONMENT ADGEN=$<TARGET_FILE:adgen>)
