add_script_test(docs/README test-page ${PROJECT_SOURCE_DIR}/README.md)
foreach(page annotations builds checking command cooperation device-functions forward-mode host-functions language launcher
             reproducible review sources supplied-adjoints targets waveform-inversion)
  add_script_test(docs/${page} test-page ${PROJECT_SOURCE_DIR}/docs/${page}.md)
endforeach()
set_tests_properties(docs/builds PROPERTIES FIXTURES_REQUIRED installed
  ENVIRONMENT_MODIFICATION CMAKE_PREFIX_PATH=set:${installed})
