# Hosts that are not at hand. This program defines some functions of the C library and of OpenCL,
# and the dynamic loader gives Ingot those in place of the real ones.

add_executable(ingot_host main.cpp cgroups.cpp)
ingot_configure_test(ingot_host)
target_link_libraries(ingot_host PRIVATE ingot_test_support ${CMAKE_DL_LIBS})
set_target_properties(ingot_host PROPERTIES ENABLE_EXPORTS ON)

add_test(NAME host.cgroups COMMAND ingot_host --run_test=cgroups)
set_tests_properties(host.cgroups PROPERTIES
  ENVIRONMENT "INGOT_DEVICE=cpu;INGOT_THREADS=;INGOT_MEMORY_LIMIT=;${INGOT_TEST_ENVIRONMENT}")

if(TARGET ingot_opencl)
  find_package(OpenCL REQUIRED)
  target_sources(ingot_host PRIVATE
    driver_faults.cpp faulty_driver.cpp mock_devices.cpp other_devices.cpp)
  set_property(SOURCE other_devices.cpp PROPERTY COMPILE_DEFINITIONS
    INGOT_TEST_BUILTINS="${PROJECT_SOURCE_DIR}/test/support/builtins.cl")
  target_link_libraries(ingot_host PRIVATE OpenCL::OpenCL)
  add_test(NAME host.driver_faults COMMAND ingot_host --run_test=driver_faults)
  add_test(NAME host.other_devices COMMAND ingot_host --run_test=other_devices)
  set_tests_properties(host.driver_faults host.other_devices PROPERTIES LABELS opencl TIMEOUT 900
    ENVIRONMENT "INGOT_DEVICE=opencl;${INGOT_TEST_ENVIRONMENT};${INGOT_FEW_BUILTINS}")
  # Its faults are made with PoCL's options, whichever drivers are installed.
  set_property(TEST host.other_devices APPEND PROPERTY ENVIRONMENT OCL_ICD_VENDORS=pocl.icd)
endif()
