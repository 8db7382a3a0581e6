# Install rules for `cmake --install`, and the CPack settings for the .deb package.
set(packaging ${CMAKE_CURRENT_LIST_DIR})

# Installs the output of `solua ARGN` as `file` in `destination`.
function(install_command_output file destination)
  add_custom_command(OUTPUT ${file} COMMAND solua ${ARGN} > ${file}.new
                     COMMAND ${CMAKE_COMMAND} -E rename ${file}.new ${file} DEPENDS solua VERBATIM)
  add_custom_target(print_${file} ALL DEPENDS ${file})
  install(FILES ${PROJECT_BINARY_DIR}/${file} DESTINATION ${destination})
endfunction()

install_command_output(solua.1 share/man/man1 manual)
install_command_output(solua.bash share/bash-completion/completions completion bash)
install_command_output(_solua share/zsh/site-functions completion zsh)
install_command_output(solua.fish share/fish/vendor_completions.d completion fish)

# The binary finds its bundled files in ../share/solua, so these two destinations are fixed.
install(TARGETS solua DESTINATION bin)
install(DIRECTORY tools.d src/bindings/definitions DESTINATION share/solua
        PATTERN "*_spec.lua" EXCLUDE PATTERN ".*" EXCLUDE)
install(FILES ${packaging}/solua.env ${packaging}/nginx.conf DESTINATION share/solua)
install(FILES ${packaging}/solua.service DESTINATION lib/systemd/system)
install(DIRECTORY docs/ DESTINATION share/doc/solua)
install(FILES LICENSE DESTINATION share/doc/solua RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The solua project")
set(CPACK_PACKAGE_DESCRIPTION
    "Each tool is a short Lua file, reloaded as it changes and served over REST and MCP.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd, procps") # procps provides kill for ExecReload
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${packaging}/debian/postinst ${packaging}/debian/prerm ${packaging}/debian/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
