add_executable(adgen_run_on_cpu run_on_cpu.cpp)
target_link_libraries(adgen_run_on_cpu PRIVATE adgen_executor)

add_script_test(launcher/arguments test-program arguments)
add_script_test(launcher/declarations test-program declarations)
add_script_test(launcher/roundings test-program roundings)
add_script_test(launcher/ties test-program ties)
add_script_test(launcher/results test-program results)
add_script_test(launcher/results_with_rdc test-program results --rdc)
