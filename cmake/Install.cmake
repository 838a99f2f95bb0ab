# The program holds its rules and templates, so it and its CMake package are all there is to install.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/adgen)
install(TARGETS adgen EXPORT adgenTargets)
install(EXPORT adgenTargets NAMESPACE adgen:: DESTINATION ${package_folder})
write_basic_package_version_file(adgenConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/adgenConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY cmake/package/ DESTINATION ${package_folder})
