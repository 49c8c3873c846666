# A project of a user's. It names no C++ standard, since ingot::ingot must bring C++20.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

if(INGOT_SOURCE)
  add_subdirectory(${INGOT_SOURCE} ingot)
else()
  find_package(ingot 0.1 REQUIRED)
endif()

add_library(work OBJECT work.cpp)
set_target_properties(work PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(work PUBLIC ingot::ingot)

add_executable(program program.cpp)
target_link_libraries(program PRIVATE work)

add_library(plugin SHARED)
target_link_libraries(plugin PRIVATE work)

add_executable(host host.cpp)
target_link_libraries(host PRIVATE ${CMAKE_DL_LIBS})

if(WITH_MPI)
  find_package(ingot 0.1 REQUIRED COMPONENTS mpi)
  add_executable(ranks ranks.cpp)
  target_link_libraries(ranks PRIVATE ingot::mpi)
endif()
