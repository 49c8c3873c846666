# Installs, moves the tree, and uses it from a program and from a library that a program loads.

include(${CMAKE_CURRENT_LIST_DIR}/run.cmake)

set(prefix "${SCRATCH}/moved here")
set(build ${SCRATCH}/consumer)
run("libingot" ${CMAKE_COMMAND} --install ${INGOT_BUILD} --prefix ${SCRATCH}/installed)
file(RENAME ${SCRATCH}/installed ${prefix})

run("Generating done" ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${build}
  -DCMAKE_PREFIX_PATH=${prefix} -DWITH_MPI=${HAS_MPI})
run("Linking" ${CMAKE_COMMAND} --build ${build} --parallel 1)

foreach(program "${build}/program" "${build}/host;${build}/libplugin.so")
  run("^499999500000 " ${CMAKE_COMMAND} -E env INGOT_EXECUTOR=auto ${program})
  if(HAS_LLVM)
    run("^499999500000 llvm" ${CMAKE_COMMAND} -E env INGOT_EXECUTOR=llvm ${program})
  endif()
endforeach()

# The library exports what its headers declare, and the few entry points of ingot::mpi's library.
execute_process(COMMAND nm --dynamic --defined-only --demangle ${prefix}/${LIBDIR}/libingot.so
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "[^\n]* ingot::(ranks::(Team::|join|divide)|io::drawn_bar)[^\n]*\n" ""
  symbols "${symbols}")
string(REGEX REPLACE
  "[0-9a-f]+ . ([a-z ]+ for )?ingot::(detail::|fft::|functions::|random::)?([A-Z]|operator|[a-z0-9_]+[^:a-z0-9_])[^\n]*\n"
  "" others "${symbols}")
if(NOT symbols MATCHES "ingot::sum" OR NOT others STREQUAL "")
  message(FATAL_ERROR "expected only the public interface to be exported, got:\n${others}")
endif()

# Only a program that asks for the component mpi needs MPI.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${build}/program RESOLVED_DEPENDENCIES_VAR libraries)
if(libraries MATCHES "/libmpi" OR NOT libraries MATCHES "/libingot")
  message(FATAL_ERROR "expected Ingot and no MPI among ${libraries}")
endif()
if(HAS_MPI)
  run("^499999500000 " ${MPIRUN} 2 ${build}/ranks)
endif()

# The HDF5 server too comes from the moved tree, and without it the error names it.
function(save_hdf5 expected)
  file(WRITE ${SCRATCH}/request "count\t${SCRATCH}/a.h5\t9\tTrue\n")
  run(${expected} ${CMAKE_COMMAND} -E env "LD_LIBRARY_PATH=${prefix}/${LIBDIR}" ${ARCHIVE_DRIVER}
    INPUT_FILE ${SCRATCH}/request)
endfunction()
if(HAS_HDF5)
  save_hdf5("^ok")
  file(REMOVE ${prefix}/${LIBDIR}/ingot/hdf5-server)
endif()
save_hdf5("^ResourceError.*moved here.*hdf5-server")

# The modules come from the moved tree, and only a program that insists on one needs it.
if(HAS_LLVM)
  file(REMOVE_RECURSE ${prefix}/${LIBDIR}/ingot)
  run("^499999500000 " ${CMAKE_COMMAND} -E env INGOT_EXECUTOR=auto ${build}/program)
  run("^ResourceError: .*moved here"
    ${CMAKE_COMMAND} -E env INGOT_EXECUTOR=llvm INGOT_CACHE_DIR=off ${build}/program)
endif()
