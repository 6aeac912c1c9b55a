# What `cmake --install`, the .deb and the portable archive hold.
include(GNUInstallDirs)
set(manual "${PROJECT_BINARY_DIR}/manual")
file(MAKE_DIRECTORY "${manual}")
add_custom_command(
  OUTPUT "${manual}/kubestow.1.gz" "${manual}/kubestow.bash" "${manual}/_kubestow"
  COMMAND write_manual
  COMMAND gzip -9nf kubestow.1
  DEPENDS write_manual
  WORKING_DIRECTORY "${manual}")
add_custom_target(manual ALL DEPENDS "${manual}/kubestow.1.gz")

# kubectl runs kubectl-stow for `kubectl stow`.
file(CREATE_LINK kubestow "${PROJECT_BINARY_DIR}/kubectl-stow" SYMBOLIC)
file(CREATE_LINK kubestow.1.gz "${manual}/kubectl-stow.1.gz" SYMBOLIC)
install(TARGETS kubestow)
install(FILES "${PROJECT_BINARY_DIR}/kubectl-stow" TYPE BIN)
install(FILES "${manual}/kubestow.1.gz" "${manual}/kubectl-stow.1.gz" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${manual}/kubestow.bash" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME kubestow)
# Debian's zsh looks in one folder under /usr, and in another under /usr/local.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES /usr$)
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${manual}/_kubestow\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/zsh/\${folder}\")")
install(DIRECTORY data deploy docs examples schemas DESTINATION "${CMAKE_INSTALL_DATADIR}/kubestow")
install(FILES README.md CONTRIBUTING.md LICENSE NOTICE DESTINATION "${CMAKE_INSTALL_DATADIR}/kubestow")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)

# Only the archive and its tests need the launcher. A sanitizer cannot be linked statically.
add_executable(launcher src/launcher/main.cc)
target_compile_options(launcher PRIVATE -Wall -Wextra -Wpedantic -Wshadow)
target_link_options(launcher PRIVATE -static-pie -s)
set_target_properties(launcher PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(KUBESTOW_SANITIZE OR NOT KUBESTOW_TESTS)
  set_target_properties(launcher PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME "kubestow-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/archive.cmake")
set(CPACK_KUBESTOW_LAUNCHER "${PROJECT_BINARY_DIR}/launcher")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kubestow maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "placement engine for Kubernetes")
set(CPACK_PACKAGE_DESCRIPTION "Plans, explains, checks and fixes where pods go, offline or on a live cluster.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
include(CPack)
