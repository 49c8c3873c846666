# What only a fresh process can show: each test starts the probe, which uses the public interface.

add_library(ingot_probe_steps OBJECT steps.cpp midway.cpp)
target_link_libraries(ingot_probe_steps PUBLIC ingot::ingot)
add_executable(ingot_probe probe.cpp)
add_library(ingot_probe_plugin MODULE plugin.cpp)
add_executable(ingot_probe_loader loader.cpp)
foreach(target ingot_probe_steps ingot_probe ingot_probe_plugin ingot_probe_loader)
  ingot_configure(${target})
  target_compile_options(${target} PRIVATE -O0)
endforeach()
target_link_libraries(ingot_probe PRIVATE ingot_probe_steps)
target_link_libraries(ingot_probe_plugin PRIVATE ingot_probe_steps)
target_link_libraries(ingot_probe_loader PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(ingot_probe_loader PRIVATE PLUGIN="$<TARGET_FILE:ingot_probe_plugin>")

add_executable(process_tests processes.cpp)
ingot_configure_test(process_tests)
target_link_libraries(process_tests PRIVATE ingot_test_support)
add_dependencies(process_tests ingot_probe ingot_probe_plugin ingot_probe_loader)

add_test(NAME jit.processes COMMAND process_tests
  -- $<TARGET_SONAME_FILE:ingot> $<TARGET_FILE:ingot_probe> $<TARGET_FILE:ingot_probe_loader>)
set_tests_properties(jit.processes PROPERTIES ENVIRONMENT "${INGOT_TEST_ENVIRONMENT}")
