# Keeps a test's caches inside the build folder, and lets an integer trap under PoCL show.
set(INGOT_TEST_ENVIRONMENT
  INGOT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache/ingot
  POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache/pocl
  POCL_SIGFPE_HANDLER=0)

# Only the golden hashes need no library for the other processor.
if(CMAKE_CROSSCOMPILING)
  add_subdirectory(golden)
  return()
endif()

find_package(Boost 1.74 REQUIRED COMPONENTS unit_test_framework)
find_library(MPFR_LIBRARY mpfr REQUIRED)
find_library(MPC_LIBRARY mpc REQUIRED)

# For a target that uses Boost.Test. Tests spend their time in the library, so they are compiled
# for a short build.
function(ingot_configure_test target)
  ingot_configure(${target})
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PUBLIC Boost::unit_test_framework fmt::fmt)
endfunction()

# Spares PoCL Clang's header of all built-ins. PoCL splits its flags at spaces.
if(NOT CMAKE_CURRENT_SOURCE_DIR MATCHES " ")
  set(builtins ${CMAKE_CURRENT_SOURCE_DIR}/support/builtins.cl)
  set(INGOT_FEW_BUILTINS "POCL_EXTRA_BUILD_FLAGS=-D_OPENCL_H_ -DINGOT_BUILTINS=<${builtins}>"
    CACHE INTERNAL "")
endif()

# Leaves out of a list of sources the suites of file formats that are not built.
function(ingot_filter_formats list)
  if(NOT INGOT_WITH_ZARR)
    list(FILTER ${list} EXCLUDE REGEX "/zarr\\.cpp$")
  endif()
  if(NOT (INGOT_WITH_HDF5 AND INGOT_WITH_NPZ AND INGOT_WITH_SAFETENSORS))
    list(FILTER ${list} EXCLUDE REGEX "/archives\\.cpp$")
  endif()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

foreach(folder support behaviour jit planner golden docs mistakes exchange host package accuracy
    fuzz/programs fuzz/costs numpy archives stress)
  add_subdirectory(${folder})
endforeach()
if(INGOT_WITH_ZARR)
  add_subdirectory(zarr)
endif()
if(INGOT_EXAMPLES)
  add_subdirectory(interrupt)
endif()
if(INGOT_WITH_MPI)
  add_subdirectory(mpi)
endif()
