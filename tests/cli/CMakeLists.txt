# One test for each function test_CASE of the script.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS test-command)
file(STRINGS test-command cases REGEX "^test_[a-z_]+\\(\\)")
list(TRANSFORM cases REPLACE "^test_([a-z_]+).*" "\\1")
foreach(case IN LISTS cases)
  add_script_test(cli/${case} test-command ${case})
endforeach()
