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

add_subdirectory(processes)
