# The program behind `./dev accuracy`. It runs for minutes, so CTest runs only a thin slice of it.

ingot_sources(sources .)
add_executable(ingot_accuracy ${sources})
ingot_configure(ingot_accuracy)
target_link_libraries(ingot_accuracy PRIVATE ingot_test_support TBB::tbb)
# Their loops run over 2^32 inputs for each function, and must be vectorised.
set_source_files_properties(reference.cpp sweep.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")

add_test(NAME accuracy COMMAND ingot_accuracy --type f32 --type c64 --stride 4099 --samples 4096)
set_tests_properties(accuracy PROPERTIES ENVIRONMENT "${INGOT_TEST_ENVIRONMENT}")
