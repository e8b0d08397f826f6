# What `cmake --install` installs. Nothing records the prefix, so the tree can be moved.
include(GNUInstallDirs)

file(RELATIVE_PATH keeper_directory
    ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/covey)
set_property(SOURCE src/io/process.c APPEND PROPERTY
    COMPILE_DEFINITIONS CV_KEEPER_DIRECTORY="${keeper_directory}")

add_custom_command(OUTPUT covey.1 DEPENDS covey COMMAND covey __man > covey.1)
add_custom_target(man-page ALL DEPENDS covey.1)

install(TARGETS covey)
install(TARGETS covey-keeper DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/covey)
install(FILES ${PROJECT_BINARY_DIR}/covey.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/covey.bash
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME covey)
install(FILES packaging/_covey DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES packaging/covey.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
