# scripts/fuzz builds and runs these. Each gets its own copy of the parser, with libFuzzer's instrumentation.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

function(add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/lib/ OUTPUT_VARIABLE parser)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${PROJECT_SOURCE_DIR}/lib/support/diagnostic.cpp ${parser})
  target_link_libraries(fuzz_${name} PRIVATE adgen_options nlohmann_json::nlohmann_json)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzz_${name} PRIVATE ${sanitizers} -g1 -D_GLIBCXX_ASSERTIONS)
  target_link_options(fuzz_${name} PRIVATE ${sanitizers})
endfunction()

add_fuzzer(pragma frontend/directive.cpp)
add_fuzzer(formula rules/formula_parser.cpp)
add_fuzzer(rule_file rules/rule_file.cpp rules/located_json.cpp rules/formula_parser.cpp)
