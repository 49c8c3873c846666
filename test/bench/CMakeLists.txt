# Every .cpp file here goes into one Google Benchmark program, which `./dev bench` builds and runs.

find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ingot_bench EXCLUDE_FROM_ALL ${sources})
ingot_configure(ingot_bench)
target_link_libraries(ingot_bench PRIVATE ingot::ingot benchmark::benchmark fmt::fmt TBB::tbb)
