# The module that holds everything that needs OpenCL.

find_package(OpenCL 1.2 QUIET)
if(NOT OpenCL_FOUND)
  message(FATAL_ERROR
    "OpenCL was not found: install ocl-icd-opencl-dev or pass -DINGOT_WITH_OPENCL=OFF")
endif()

ingot_sources(sources .)
add_library(ingot_opencl MODULE ${sources})
ingot_configure(ingot_opencl)
target_link_libraries(ingot_opencl PRIVATE ingot_ir OpenCL::OpenCL)
target_link_options(ingot_opencl PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
set_target_properties(ingot_opencl PROPERTIES
  PREFIX "" OUTPUT_NAME opencl LIBRARY_OUTPUT_DIRECTORY ${INGOT_LIBRARY_DIR}/ingot
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
