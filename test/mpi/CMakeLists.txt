# One program that every rank runs, with the single process as its oracle.

ingot_sources(sources .)
ingot_filter_formats(sources)
add_executable(ingot_mpi_tests ${sources})
ingot_configure_test(ingot_mpi_tests)
target_link_libraries(ingot_mpi_tests PRIVATE ingot_test_support ingot::mpi)

function(add_mpi_test name ranks device)
  add_test(NAME mpi.${name} COMMAND ${INGOT_MPIRUN} ${ranks} $<TARGET_FILE:ingot_mpi_tests> ${ARGN})
  # The time limit is what catches a rank that is left waiting. Ranks yield as they wait, so
  # beside another test they would crawl.
  set_tests_properties(mpi.${name} PROPERTIES LABELS mpi TIMEOUT 300 RUN_SERIAL ON ENVIRONMENT
    "INGOT_DEVICE=${device};${INGOT_TEST_ENVIRONMENT};${INGOT_FEW_BUILTINS}")
endfunction()

foreach(ranks 1 2 3 5)
  add_mpi_test(${ranks}_ranks ${ranks} cpu)
endforeach()
foreach(ranks 2 3)
  add_mpi_test(chains_on_${ranks} ${ranks} cpu --run_test=stencils)
  set_property(TEST mpi.chains_on_${ranks} APPEND PROPERTY ENVIRONMENT INGOT_TILE_BYTES=16K)
endforeach()
if(TARGET ingot_opencl)
  add_mpi_test(opencl 2 opencl --run_test=parts/every_exchange --run_test=inputs/one_element*)
endif()
