# Every .cpp file here, in comparisons/, products/ and transforms/ goes into one Google Benchmark
# program, which `./dev bench` builds and runs.

find_package(benchmark REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(xtensor REQUIRED)
find_package(xsimd REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)

# What `hello` is timed against. The linker drops an unused C++ library unless told not to.
add_executable(ingot_empty EXCLUDE_FROM_ALL empty/main.cpp)
add_executable(ingot_empty_with_library EXCLUDE_FROM_ALL empty/main.cpp)
target_link_options(ingot_empty_with_library PRIVATE LINKER:--no-as-needed)

file(GLOB sources CONFIGURE_DEPENDS *.cpp comparisons/*.cpp products/*.cpp transforms/*.cpp)
add_executable(ingot_bench EXCLUDE_FROM_ALL ${sources})
ingot_configure(ingot_bench)
target_link_libraries(ingot_bench PRIVATE
  ingot::ingot benchmark::benchmark fmt::fmt TBB::tbb ${SLEEF_LIBRARY}
  Eigen3::Eigen xtensor xsimd)
add_dependencies(ingot_bench hello ingot_empty ingot_empty_with_library)

set(programs
  HELLO_PROGRAM="$<TARGET_FILE:hello>" EMPTY_PROGRAM="$<TARGET_FILE:ingot_empty>"
  EMPTY_PROGRAM_WITH_LIBRARY="$<TARGET_FILE:ingot_empty_with_library>")
if(TARGET mpi_heat)
  add_dependencies(ingot_bench mpi_heat)
  list(JOIN INGOT_MPIRUN | launcher)
  list(APPEND programs MPI_HEAT_PROGRAM="$<TARGET_FILE:mpi_heat>" MPI_LAUNCHER="${launcher}")
endif()
set_source_files_properties(processes.cpp PROPERTIES COMPILE_DEFINITIONS "${programs}")
set_source_files_properties(peers.cpp PROPERTIES
  COMPILE_DEFINITIONS PEERS_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/peers.py")
# The yardsticks get every advantage that the compiler and this processor can give.
set_source_files_properties(loops.cpp program_loops.cpp eigen.cpp xtensor.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast;-DNDEBUG")
# g++ 12 warns of its own AVX-512 headers.
set_property(SOURCE eigen.cpp xtensor.cpp APPEND PROPERTY COMPILE_OPTIONS
  -Wno-uninitialized $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

add_executable(ingot_file_bench EXCLUDE_FROM_ALL files/main.cpp)
ingot_configure(ingot_file_bench)
target_link_libraries(ingot_file_bench PRIVATE ingot::ingot fmt::fmt)

add_executable(ingot_chunk_bench EXCLUDE_FROM_ALL chunks/main.cpp)
ingot_configure(ingot_chunk_bench)
target_link_libraries(ingot_chunk_bench PRIVATE ingot::ingot fmt::fmt)

add_subdirectory(sweep)

if(TARGET ingot_opencl)
  add_subdirectory(opencl)
endif()
