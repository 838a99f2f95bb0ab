# One test for each function test_CASE of each script.
foreach(script test-command test-broken-code test-copies test-macro-guard test-builds test-toolchains)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(STRINGS ${script} cases REGEX "^test_[a-z_]+\\(\\)")
  list(TRANSFORM cases REPLACE "^test_([a-z_]+).*" "\\1")
  foreach(case IN LISTS cases)
    add_script_test(cli/${case} ${script} ${case})
    if(case MATCHES ^cmake_)
      set_tests_properties(cli/${case} PROPERTIES FIXTURES_REQUIRED installed
        ENVIRONMENT_MODIFICATION CMAKE_PREFIX_PATH=set:${installed})
    endif()
  endforeach()
endforeach()
