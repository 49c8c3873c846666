# Ingot as other projects meet it. Only `fetched` builds the library again.

set(scripts installed deb without_tests)
if(TARGET ingot_llvm AND TARGET ingot_opencl)
  list(APPEND scripts fetched)
endif()

foreach(script ${scripts})
  add_test(NAME package.${script} COMMAND ${CMAKE_COMMAND}
    -DINGOT_SOURCE=${PROJECT_SOURCE_DIR} -DINGOT_BUILD=${PROJECT_BINARY_DIR}
    -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/${script} -DLIBDIR=${CMAKE_INSTALL_LIBDIR}
    -DHAS_MPI=${INGOT_WITH_MPI} "-DMPIRUN=${INGOT_MPIRUN}"
    -DHAS_HDF5=${INGOT_WITH_HDF5} -DARCHIVE_DRIVER=$<TARGET_FILE:ingot_archive_driver>
    -DHAS_LLVM=$<TARGET_EXISTS:ingot_llvm> -P ${CMAKE_CURRENT_SOURCE_DIR}/${script}.cmake)
  set(environment CXX=${CMAKE_CXX_COMPILER} "CXXFLAGS=${CMAKE_CXX_FLAGS}"
    "CMAKE_GENERATOR=${CMAKE_GENERATOR}" INGOT_DEVICE=cpu ${INGOT_TEST_ENVIRONMENT})
  set_tests_properties(package.${script} PROPERTIES ENVIRONMENT "${environment}" LABELS unsanitized)
endforeach()
if(fetched IN_LIST scripts)
  set_tests_properties(package.fetched PROPERTIES PROCESSORS 2 TIMEOUT 1800)
endif()
