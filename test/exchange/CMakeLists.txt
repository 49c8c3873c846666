# The optional headers, against the libraries that they join Ingot to.

find_package(Eigen3 REQUIRED NO_MODULE)

add_executable(ingot_exchange main.cpp dlpack.cpp eigen.cpp)
ingot_configure_test(ingot_exchange)
target_link_libraries(ingot_exchange PRIVATE ingot_test_support Eigen3::Eigen)
set(suites dlpack eigen)
if(TARGET ingot_opencl)
  find_package(OpenCL REQUIRED)
  target_sources(ingot_exchange PRIVATE buffers.cpp)
  target_link_libraries(ingot_exchange PRIVATE OpenCL::OpenCL)
  list(APPEND suites buffers)
endif()

foreach(suite ${suites})
  add_test(NAME exchange.${suite} COMMAND ingot_exchange --run_test=${suite})
  set_tests_properties(exchange.${suite} PROPERTIES
    ENVIRONMENT "INGOT_DEVICE=cpu;${INGOT_TEST_ENVIRONMENT}")
endforeach()
