# Ctrl-C, typed at the examples on a terminal. Further arguments are the command that is run.

function(add_interrupt_test name)
  add_test(NAME interrupt.${name}
    COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/ctrl_c.py ${name} ${ARGN})
  set_tests_properties(interrupt.${name} PROPERTIES
    TIMEOUT 120 ENVIRONMENT "INGOT_DEVICE=cpu;INGOT_EXECUTOR=auto;${INGOT_TEST_ENVIRONMENT}")
endfunction()

set(days_of_draws 1000000000000000)
set(standardize $<TARGET_FILE:standardize> ${PROJECT_SOURCE_DIR}/examples/data/readings.npy)
add_interrupt_test(evaluation $<TARGET_FILE:monte_carlo_pi> ${days_of_draws})
add_interrupt_test(endless_loop $<TARGET_FILE:mandelbrot> 16 1000000000000000)
add_interrupt_test(waiting_save ${standardize})
add_interrupt_test(twice ${standardize})
if(INGOT_WITH_MPI)
  add_interrupt_test(ranks ${INGOT_MPIRUN} 2 $<TARGET_FILE:mpi_monte_carlo> ${days_of_draws})
  # The ranks have only a second before mpirun kills them.
  set_tests_properties(interrupt.ranks PROPERTIES LABELS mpi RUN_SERIAL ON)
endif()
