cmake_minimum_required(VERSION 3.25)
project(ingot VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Lazy array expressions, fused and compiled at run time")

include(CMakeDependentOption)
include(GNUInstallDirs)
include(cmake/Targets.cmake)

option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(INGOT_WITH_LLVM "Build the LLVM executor" ON)
cmake_dependent_option(INGOT_WITH_ASMJIT "Build the asmjit executor" ON
                       "CMAKE_SYSTEM_PROCESSOR MATCHES x86_64|AMD64" OFF)
option(INGOT_WITH_OPENCL "Build the OpenCL executor" ON)
option(INGOT_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(INGOT_BENCHMARKS "Add the ingot_bench target, which is built only when named" OFF)

find_package(fmt REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(jit)
add_subdirectory(runtime)
include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()

if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(test)
endif()
if(INGOT_EXAMPLES)
  add_subdirectory(examples)
endif()
if(INGOT_BENCHMARKS)
  add_subdirectory(test/bench)
endif()
