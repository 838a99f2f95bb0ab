# The program holds its rules and templates, so the component "program" works alone.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS adgen EXPORT adgenTargets COMPONENT program)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/adgen)
install(EXPORT adgenTargets NAMESPACE adgen:: DESTINATION ${package_folder} COMPONENT cmake)
write_basic_package_version_file(adgenConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/adgenConfigVersion.cmake DESTINATION ${package_folder} COMPONENT cmake)
install(DIRECTORY cmake/package/ DESTINATION ${package_folder} COMPONENT cmake)

# The man page is written while installing, so that a build of the program alone has all that is needed.
set(man_page ${PROJECT_BINARY_DIR}/adgen.1.gz)
install(CODE "file(REMOVE [[${man_page}]])
  execute_process(COMMAND [[${PROJECT_SOURCE_DIR}/packaging/man-page]] [[$<TARGET_FILE:adgen>]] COMMAND gzip -9n
                  OUTPUT_FILE [[${man_page}]] COMMAND_ERROR_IS_FATAL ANY)" COMPONENT manual)
install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT manual)
install(FILES README.md TYPE DOC COMPONENT manual)
install(DIRECTORY docs TYPE DOC COMPONENT manual)

install(FILES packaging/completion.sh RENAME adgen DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        COMPONENT completion)
