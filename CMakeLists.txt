cmake_minimum_required(VERSION 3.25)
project(ingot VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Lazy array expressions, fused and compiled at run time")

include(GNUInstallDirs)
include(cmake/Targets.cmake)

option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})

find_package(fmt REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(jit)
add_subdirectory(runtime)

if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(test)
endif()
