# What only a fresh process can show: each test starts the probe, which uses the public interface.

add_executable(ingot_probe probe.cpp)
ingot_configure(ingot_probe)
target_compile_options(ingot_probe PRIVATE -O0)
target_link_libraries(ingot_probe PRIVATE ingot::ingot)

add_executable(process_tests processes.cpp)
ingot_configure_test(process_tests)
target_link_libraries(process_tests PRIVATE ingot_test_support)
add_dependencies(process_tests ingot_probe)
target_compile_definitions(process_tests PRIVATE
  PROBE="$<TARGET_FILE:ingot_probe>" LIBRARY="$<TARGET_SONAME_FILE:ingot>"
  $<$<BOOL:${INGOT_WITH_ASMJIT}>:INGOT_WITH_ASMJIT>)
foreach(module llvm opencl)
  if(TARGET ingot_${module})
    string(TOUPPER ${module} name)
    target_compile_definitions(process_tests PRIVATE INGOT_WITH_${name})
    target_compile_definitions(ingot_probe PRIVATE INGOT_WITH_${name})
    add_dependencies(process_tests ingot_${module})
  endif()
endforeach()

add_test(NAME jit.processes COMMAND process_tests)
set_tests_properties(jit.processes PROPERTIES ENVIRONMENT "${INGOT_TEST_ENVIRONMENT}")
