# One process runs them all, since importing the frameworks takes seconds.
add_script_test(python/package with-packages python3 -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
foreach(page python c-interface)
  add_script_test(docs/${page} with-packages ${PROJECT_SOURCE_DIR}/tests/docs/test-page ${PROJECT_SOURCE_DIR}/docs/${page}.md)
endforeach()

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE 77 COST 200 TIMEOUT 600
  ENVIRONMENT_MODIFICATION ADGEN_CACHE=set:${CMAKE_CURRENT_BINARY_DIR}/cache)
