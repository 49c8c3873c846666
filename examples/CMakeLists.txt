# Each .cpp file here is one program. CTest runs it with the arguments in small_<name>, if any, and
# it fails by exiting with a status other than 0. One that cannot check its own answers
# must instead print what expected_<name> matches.

set(small_billions 1000003)
set(small_npy_stats ${CMAKE_CURRENT_SOURCE_DIR}/data/readings.npy)
set(expected_npy_stats "nans +1\nsum +40.0\nmean +5.0\nstddev +2.0\nmin +2.0\nmax +9.0\n$")
set(small_describe ${small_npy_stats})
set(expected_describe "\n +1 +2 +5.5 +2.12132 +4 +4.75 +5.5 +6.25 +7\n +2 +3 +6 +2.645751 +4 +4.5 +5 +7 +9\n$")
set(small_standardize ${small_npy_stats} standardized.npy)
set(expected_standardize "mean +.3.6666667 +5.5 +6. +.\nstddev +.1.247219. +1.5 +2.160246..\nwrote")
set(expected_hello "\nmean 0\\.666\n$")

# The hash that docs/decoder.md shows.
set(expected_decoder "^(51f9d2362d4f62a9  [^\n]*\n)+$")

set(small_monte_carlo_pi 20000000)
set(small_option_pricing 10000000)

set(small_mandelbrot 100 200)
set(small_implicit_diffusion 100)
set(small_moving_average 2000003 averages.npy)  # twice its memory limit

set(small_heat 96)
set(small_kmeans 20000)
set(small_spectral_burgers 256 400)
set(small_spectrogram 100)
set(small_spectrum 4)
set(small_transformer_norms 96)

set(small_mpi_monte_carlo 3000000)
set(small_mpi_heat 100 40)

set(cache ${PROJECT_BINARY_DIR}/kernel-cache)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(name MATCHES ^mpi_ AND NOT INGOT_WITH_MPI)
    continue()
  endif()
  add_executable(${name} ${source})
  ingot_configure(${name})
  target_link_libraries(${name} PRIVATE ingot::ingot fmt::fmt)
  set(command ${name})
  if(name MATCHES ^mpi_)
    target_link_libraries(${name} PRIVATE ingot::mpi)
    set(command ${INGOT_MPIRUN} 3 $<TARGET_FILE:${name}>)
  endif()
  add_test(NAME example.${name} COMMAND ${command} ${small_${name}})
  set_tests_properties(example.${name} PROPERTIES
    ENVIRONMENT "INGOT_CACHE_DIR=${cache};POCL_CACHE_DIR=${cache}-pocl;${INGOT_FEW_BUILTINS}")
  if(DEFINED expected_${name})
    set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected_${name}}")
  endif()
endforeach()
