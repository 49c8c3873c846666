# A program of its own, with nothing tied to this machine, so that `./dev gpu-kit` can carry it.

find_package(OpenCL REQUIRED)

add_executable(ingot_opencl_bench EXCLUDE_FROM_ALL main.cpp products.cpp yardsticks.cpp
  ../measure.cpp)
ingot_configure(ingot_opencl_bench)
target_link_libraries(ingot_opencl_bench PRIVATE
  ingot::ingot benchmark::benchmark fmt::fmt OpenCL::OpenCL)
add_dependencies(ingot_opencl_bench ingot_opencl)
