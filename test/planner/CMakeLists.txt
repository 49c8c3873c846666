# The planner's own tests, which read plans as data and so link the library's objects.

ingot_sources(sources .)
add_executable(planner_tests ${sources})
ingot_configure_test(planner_tests)
target_link_libraries(planner_tests PRIVATE ingot_runtime ingot_jit)
target_precompile_headers(planner_tests PRIVATE planned.hpp)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(planner_tests ingot_modules)
# It holds its own copy of the module loader, which looks for ingot/ beside itself.
set_target_properties(planner_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${INGOT_LIBRARY_DIR})

add_test(NAME planner COMMAND planner_tests)
set_tests_properties(planner PROPERTIES ENVIRONMENT "INGOT_DEVICE=cpu;${INGOT_TEST_ENVIRONMENT}")
