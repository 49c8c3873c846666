# Makes the Debian package, unpacks it, and builds a program on it with pkg-config alone.

include(${CMAKE_CURRENT_LIST_DIR}/run.cmake)

run("generated" ${CMAKE_CPACK_COMMAND} --config ${INGOT_BUILD}/CPackConfig.cmake -B ${SCRATCH})
file(GLOB package ${SCRATCH}/libingot-dev_*.deb)
run("libstdc\\+\\+6.*libtbb" dpkg-deb --field ${package} Depends)
if(HAS_HDF5)
  run("libhdf5" dpkg-deb --field ${package} Recommends)
  execute_process(COMMAND dpkg-deb --field ${package} Depends OUTPUT_VARIABLE required)
  if(required MATCHES "libhdf5|libzip|libblosc")
    message(FATAL_ERROR "expected the formats' libraries to be optional, got ${required}")
  endif()
endif()
run("libingot.so" dpkg-deb --vextract ${package} ${SCRATCH}/root)

set(libraries ${SCRATCH}/root/usr/${LIBDIR})
set(ENV{PKG_CONFIG_PATH} ${libraries}/pkgconfig)
execute_process(COMMAND pkg-config --cflags --libs ingot
  OUTPUT_VARIABLE flags COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(flags UNIX_COMMAND "$ENV{CXXFLAGS} ${flags}")
set(sources ${CMAKE_CURRENT_LIST_DIR}/consumer)
run("^$" $ENV{CXX} ${sources}/program.cpp ${sources}/work.cpp ${flags} -o ${SCRATCH}/program)

set(ENV{LD_LIBRARY_PATH} ${libraries})
run("^499999500000 " ${CMAKE_COMMAND} -E env INGOT_EXECUTOR=auto ${SCRATCH}/program)
if(HAS_LLVM)
  run("^499999500000 llvm" ${CMAKE_COMMAND} -E env INGOT_EXECUTOR=llvm ${SCRATCH}/program)
endif()
