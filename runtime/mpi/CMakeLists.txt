# The library behind ingot::mpi. Only it links MPI.

ingot_sources(sources .)
add_library(ingot_mpi SHARED ${sources})
add_library(ingot::mpi ALIAS ingot_mpi)
ingot_configure(ingot_mpi)
target_link_libraries(ingot_mpi PUBLIC ingot MPI::MPI_CXX)
target_link_options(ingot_mpi PRIVATE LINKER:--no-undefined)
ingot_export_only(ingot_mpi library.map)
set_target_properties(ingot_mpi PROPERTIES
  EXPORT_NAME mpi LIBRARY_OUTPUT_DIRECTORY ${INGOT_LIBRARY_DIR}
  SOVERSION ${INGOT_ABI_VERSION}
  INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS ingot_mpi EXPORT ingot_mpi)
install(EXPORT ingot_mpi NAMESPACE ingot:: FILE ingotMpiTargets.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/ingot)

# Followed by a number of ranks and a program, this runs it on loopback and shared memory alone,
# even with more ranks than cores and as root. Open MPI leaks, in modules that it then unloads.
set(INGOT_MPIRUN ${MPIEXEC_EXECUTABLE} --allow-run-as-root --oversubscribe --bind-to none
  --host localhost --mca plm isolated --mca pml ob1 --mca btl self,vader
  --mca btl_vader_single_copy_mechanism none --mca osc sm --mca oob_tcp_if_include lo
  --mca mpi_yield_when_idle 1 -x ASAN_OPTIONS=detect_leaks=0 -n PARENT_SCOPE)
