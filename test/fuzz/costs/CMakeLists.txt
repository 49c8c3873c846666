# The cost fuzzer behind `./dev fuzz-costs`.

add_executable(ingot_costs main.cpp loop.cpp statements.cpp)
ingot_configure_test(ingot_costs)
target_link_libraries(ingot_costs PRIVATE ingot_test_support)

add_test(NAME fuzz.costs COMMAND ingot_costs 1 300)
set_tests_properties(fuzz.costs PROPERTIES ENVIRONMENT "${INGOT_TEST_ENVIRONMENT}" TIMEOUT 900 COST 20)
