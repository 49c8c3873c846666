# The only program that links libhdf5. The library starts it from the folder of the modules.

# CMake's own search needs a C compiler.
find_package(PkgConfig REQUIRED)
pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5>=1.10.3)

ingot_sources(sources .)
add_executable(ingot_hdf5_server ${sources})
ingot_configure(ingot_hdf5_server)
target_compile_definitions(ingot_hdf5_server PRIVATE H5_USE_110_API)
target_link_libraries(ingot_hdf5_server PRIVATE PkgConfig::HDF5)
set_target_properties(ingot_hdf5_server PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
  DEBUG_POSTFIX "" OUTPUT_NAME hdf5-server RUNTIME_OUTPUT_DIRECTORY ${INGOT_LIBRARY_DIR}/ingot)
install(TARGETS ingot_hdf5_server RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/ingot)
add_dependencies(ingot_modules ingot_hdf5_server)
