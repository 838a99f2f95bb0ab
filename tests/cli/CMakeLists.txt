# One test for each function test_CASE of each script.
foreach(script test-command test-broken-code test-copies test-macro-guard test-builds test-review test-toolchains
               test-limits)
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

find_program(ADGEN_DPKG_DEB dpkg-deb)
if(ADGEN_DPKG_DEB AND PROJECT_IS_TOP_LEVEL)
  add_script_test(cli/debian_package test-debian-package ${PROJECT_BINARY_DIR})
  set_tests_properties(cli/debian_package PROPERTIES FIXTURES_REQUIRED installed)  # both write the man page
endif()
