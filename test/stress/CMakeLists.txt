# One program with an allocator of its own: failing allocations, a soak, and the stated limits.

ingot_sources(sources .)
add_executable(ingot_stress ${sources})
ingot_configure_test(ingot_stress)
target_link_libraries(ingot_stress PRIVATE ingot_test_support ${CMAKE_DL_LIBS})
set_source_files_properties(allocator.cpp PROPERTIES COMPILE_OPTIONS -O1)

# `environment` is a list. Further arguments go to add_test.
function(add_stress_test name filter environment)
  add_test(NAME stress.${name} ${ARGN} COMMAND ingot_stress --run_test=${filter} --log_level=message)
  set_property(TEST stress.${name} PROPERTY ENVIRONMENT INGOT_DEVICE=cpu INGOT_EXECUTOR=auto
    ${INGOT_TEST_ENVIRONMENT} ${INGOT_FEW_BUILTINS} ${environment})
endfunction()

foreach(executor interpreter auto)
  add_stress_test(failures_${executor} failures "INGOT_EXECUTOR=${executor};INGOT_FAILURE_STRIDE=53")
  add_stress_test(failures_${executor}_long failures INGOT_EXECUTOR=${executor} CONFIGURATIONS Long)
endforeach()
if(TARGET ingot_llvm)
  add_stress_test(failures_llvm_long failures INGOT_EXECUTOR=llvm CONFIGURATIONS Long)
endif()
if(TARGET ingot_opencl)
  add_stress_test(failures_opencl_long failures INGOT_DEVICE=opencl CONFIGURATIONS Long)
endif()

add_stress_test(soak soak "")
add_stress_test(soak_long soak INGOT_SOAK_EVALUATIONS=1000000 CONFIGURATIONS Long)
add_stress_test(limits limits "")
# A sanitizer holds freed memory back, and reserves terabytes of addresses.
set_tests_properties(stress.soak stress.soak_long stress.limits PROPERTIES LABELS unsanitized)
