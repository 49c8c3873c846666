# The recorded bits of every function, on each executor.

add_executable(ingot_golden main.cpp)
ingot_configure(ingot_golden)
target_compile_options(ingot_golden PRIVATE -O0)
target_link_libraries(ingot_golden PRIVATE ingot::ingot)

function(add_golden_test name choice)
  add_test(NAME golden.${name} ${ARGN} COMMAND ingot_golden ${CMAKE_CURRENT_SOURCE_DIR}/hashes.txt)
  set_tests_properties(golden.${name} PROPERTIES ENVIRONMENT "${choice};${INGOT_TEST_ENVIRONMENT}")
endfunction()

add_golden_test(interpreter "INGOT_DEVICE=cpu;INGOT_EXECUTOR=interpreter")
if(INGOT_WITH_ASMJIT)
  add_golden_test(asmjit "INGOT_DEVICE=cpu;INGOT_EXECUTOR=asmjit")
endif()
# These spend minutes compiling, and test/behaviour holds them to the same bits.
if(TARGET ingot_llvm)
  add_golden_test(llvm_long "INGOT_DEVICE=cpu;INGOT_EXECUTOR=llvm" CONFIGURATIONS Long)
endif()
if(TARGET ingot_opencl)
  add_golden_test(opencl_long INGOT_DEVICE=opencl CONFIGURATIONS Long)
endif()
