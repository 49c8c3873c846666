# Programs of their own, with nothing tied to this machine, so that `./dev gpu-kit` can carry them.

find_package(OpenCL REQUIRED)

add_library(ingot_yardsticks OBJECT EXCLUDE_FROM_ALL yardsticks.cpp)
ingot_configure(ingot_yardsticks)
target_link_libraries(ingot_yardsticks PUBLIC ingot::ingot fmt::fmt OpenCL::OpenCL)
add_dependencies(ingot_yardsticks ingot_opencl)

add_executable(ingot_opencl_bench EXCLUDE_FROM_ALL main.cpp products.cpp ../measure.cpp)
ingot_configure(ingot_opencl_bench)
target_link_libraries(ingot_opencl_bench PRIVATE ingot_yardsticks benchmark::benchmark)

add_executable(ingot_opencl_workloads EXCLUDE_FROM_ALL workloads_main.cpp ../references.cpp
  ../workloads.cpp)
ingot_configure(ingot_opencl_workloads)
target_link_libraries(ingot_opencl_workloads PRIVATE ingot_yardsticks)
