file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(jit_tests ${sources})
ingot_configure_test(jit_tests)
target_link_libraries(jit_tests PRIVATE ingot_jit)
target_precompile_headers(jit_tests PRIVATE ${INGOT_COMMON_HEADERS} <boost/test/unit_test.hpp>)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(jit_tests ingot_modules)
ingot_pass_switch(ASMJIT executors.cpp machine_code.cpp)
ingot_pass_switch(LLVM llvm_code.cpp)
# It holds its own copy of the module loader, which looks for ingot/ beside itself.
set_target_properties(jit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${INGOT_LIBRARY_DIR})

add_test(NAME jit COMMAND jit_tests)
set_tests_properties(jit PROPERTIES ENVIRONMENT "${INGOT_TEST_ENVIRONMENT}" COST 30)
add_test(NAME jit.rounded_long CONFIGURATIONS Long
  COMMAND jit_tests --run_test=every_root_and_every_hard_divisor)

# An OpenCL driver may bring a libLLVM of the same name with fewer targets, so the module must name
# only the host's.
if(TARGET ingot_llvm)
  add_test(NAME jit.llvm_targets
    COMMAND ${CMAKE_NM} --dynamic --undefined-only $<TARGET_FILE:ingot_llvm>)
  set_tests_properties(jit.llvm_targets PROPERTIES PASS_REGULAR_EXPRESSION "LLVMInitialize"
    FAIL_REGULAR_EXPRESSION "TargetInfo[@\n].*LLVMInitialize[A-Za-z0-9]+TargetInfo[@\n]")
endif()

add_subdirectory(processes)
