# The module that holds everything that needs OpenCL.

find_package(OpenCL 1.2 QUIET)
if(NOT OpenCL_FOUND)
  message(FATAL_ERROR
    "OpenCL was not found: install ocl-icd-opencl-dev or pass -DINGOT_WITH_OPENCL=OFF")
endif()

ingot_add_module(opencl)
target_link_libraries(ingot_opencl PRIVATE ingot_ir OpenCL::OpenCL)
set_target_properties(ingot_opencl PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
