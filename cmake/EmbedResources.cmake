# Script: writes OUTPUT, a list of {path, text} initialisers for every file in ROOT's rules/ and templates/.
file(GLOB_RECURSE paths RELATIVE "${ROOT}" "${ROOT}/rules/*" "${ROOT}/templates/*")
set(entries "")
foreach(path IN LISTS paths)
  file(READ "${ROOT}/${path}" text)
  string(APPEND entries "{\"${path}\", R\"adgen_resource(${text})adgen_resource\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${entries}")
