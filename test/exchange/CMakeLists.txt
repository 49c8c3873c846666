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

# The same again and the versioned tensor, with a header of DLPack 1. `./dev` installs one.
set(INGOT_TEST_DLPACK_1 "" CACHE PATH "A folder with dlpack/dlpack.h of version 1, for the tests")
if(INGOT_TEST_DLPACK_1)
  add_executable(ingot_dlpack_1 main.cpp dlpack.cpp dlpack_versioned.cpp)
  ingot_configure_test(ingot_dlpack_1)
  target_include_directories(ingot_dlpack_1 SYSTEM PRIVATE ${INGOT_TEST_DLPACK_1})
  target_link_libraries(ingot_dlpack_1 PRIVATE ingot_test_support)
  add_test(NAME exchange.dlpack_1 COMMAND ingot_dlpack_1)
  set_tests_properties(exchange.dlpack_1 PROPERTIES
    ENVIRONMENT "INGOT_DEVICE=cpu;${INGOT_TEST_ENVIRONMENT}")
endif()
