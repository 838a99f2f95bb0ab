include(${CMAKE_CURRENT_LIST_DIR}/adgenTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/AdgenAddGradients.cmake)
