# A project that fetches Ingot from git and builds it under its own reckless flags.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)
enable_testing()

add_compile_options(-O1 -march=native -ffast-math)
add_link_options(-ffast-math)
set(CMAKE_DEBUG_POSTFIX d)

include(FetchContent)
FetchContent_Declare(ingot GIT_REPOSITORY ${INGOT_URL} GIT_TAG main)
FetchContent_MakeAvailable(ingot)

get_target_property(forced ingot::ingot INTERFACE_COMPILE_OPTIONS)
if(forced OR TARGET hello OR TARGET ingot_behaviour OR DEFINED BUILD_TESTING)
  message(FATAL_ERROR "Ingot brought its flags, examples or tests along")
endif()

add_executable(golden ${ingot_SOURCE_DIR}/test/golden/main.cpp)
add_executable(program ../consumer/program.cpp ../consumer/work.cpp)
target_link_libraries(golden PRIVATE ingot::ingot)
target_link_libraries(program PRIVATE ingot::ingot)
