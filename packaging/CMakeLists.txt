# What `cmake --install` installs, which is also what the .deb and the wheel hold. The tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The program writes its own man page and completion scripts.
add_custom_command(
  OUTPUT cuwidth.1 cuwidth.bash _cuwidth cuwidth.fish
  COMMAND cuwidth manual > cuwidth.1
  COMMAND cuwidth completion bash > cuwidth.bash
  COMMAND cuwidth completion zsh > _cuwidth
  COMMAND cuwidth completion fish > cuwidth.fish
  DEPENDS cuwidth)
add_custom_target(manual ALL DEPENDS cuwidth.1)

set(made ${CMAKE_CURRENT_BINARY_DIR})
set(share ${CMAKE_INSTALL_DATADIR})
if(SKBUILD) # in the environment's own share, where man and the shells look
  set(share ${SKBUILD_DATA_DIR}/share)
endif()
install(FILES ${made}/cuwidth.1 DESTINATION ${share}/man/man1)
install(FILES ${made}/cuwidth.bash DESTINATION ${share}/bash-completion/completions RENAME cuwidth)
install(FILES ${made}/cuwidth.fish DESTINATION ${share}/fish/vendor_completions.d)
# Debian's zsh reads one folder under /usr, and the other under /usr/local.
install(FILES ${made}/_cuwidth DESTINATION ${share}/zsh/site-functions)
install(FILES ${made}/_cuwidth DESTINATION ${share}/zsh/vendor-completions)
install(FILES ../README.md DESTINATION ${share}/doc/cuwidth)
install(DIRECTORY ../docs ../examples DESTINATION ${share}/doc/cuwidth)
install(FILES ../LICENSE DESTINATION ${share}/doc/cuwidth RENAME copyright)

install(DIRECTORY ../include/cuwidth TYPE INCLUDE)

if(SKBUILD)
  # A wheel cannot hold links, so each of the library's versioned names would be a whole copy.
  set_property(TARGET libcuwidth PROPERTY VERSION)
  set_property(TARGET libcuwidth PROPERTY SOVERSION)
  install(TARGETS cuwidth libcuwidth)
  return()
endif()

set_target_properties(cuwidth PROPERTIES EXPORT_NAME program)
set_target_properties(libcuwidth PROPERTIES EXPORT_NAME cuwidth)
install(TARGETS cuwidth libcuwidth EXPORT targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../python/cuwidth DESTINATION lib/cuwidth/python PATTERN __pycache__ EXCLUDE)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/cuwidth)
write_basic_package_version_file(cuwidthConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT targets NAMESPACE cuwidth:: FILE cuwidthTargets.cmake DESTINATION ${package})
install(FILES cuwidthConfig.cmake ${made}/cuwidthConfigVersion.cmake ../cmake/Cuwidth.cmake DESTINATION ${package})

file(RELATIVE_PATH LIBRARY_TO_HEADERS ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cuwidth.pc.in cuwidth.pc @ONLY)
install(FILES ${made}/cuwidth.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The cuwidth project" CACHE STRING "The .deb's Maintainer")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cuda-nvcc-13-0, cuda-nvdisasm-13-0")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It reads PTX and needs no GPU. Each finding comes with its source line and a
launch that shows it. Checking sources needs nvcc.")
include(CPack)
