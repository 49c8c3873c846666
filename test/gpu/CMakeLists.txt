# The half of `./dev gpu-check` that runs Ingot. It defines the functions of OpenCL, and the dynamic
# loader gives Ingot those in place of a driver's.

add_executable(ingot_gpu_cases EXCLUDE_FROM_ALL cases.cpp recording_driver.cpp)
ingot_configure(ingot_gpu_cases)
target_link_libraries(ingot_gpu_cases PRIVATE ingot::ingot fmt::fmt)
set_target_properties(ingot_gpu_cases PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(ingot_gpu_cases ingot_opencl)
