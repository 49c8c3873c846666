# `cmake --install`: the library, its headers, and the files for find_package and pkg-config.
# No installed file holds the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ingot)

set_target_properties(ingot PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ingot EXPORT ingot)
install(DIRECTORY include/ingot TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT ingot NAMESPACE ingot:: FILE ingotTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(package/ingotConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/ingotConfig.cmake ${PROJECT_BINARY_DIR}/package/ingotConfigVersion.cmake
  DESTINATION ${package_dir})

file(RELATIVE_PATH prefix_from_pc /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(cmake/ingot.pc.in package/ingot.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/ingot.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
