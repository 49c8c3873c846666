# Arrays exchanged with zarr-python and xarray, in the Python that `./dev test` names.

add_executable(ingot_zarr_copy copy.cpp)
ingot_configure(ingot_zarr_copy)
target_compile_options(ingot_zarr_copy PRIVATE -O0)
target_link_libraries(ingot_zarr_copy PRIVATE ingot::ingot)

if(INGOT_NUMPY_PYTHON)
  add_test(NAME numpy.zarr COMMAND ${INGOT_NUMPY_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/zarr_exchange.py $<TARGET_FILE:ingot_zarr_copy>)
  set_tests_properties(numpy.zarr PROPERTIES
    ENVIRONMENT "INGOT_DEVICE=cpu;INGOT_EXECUTOR=auto;${INGOT_TEST_ENVIRONMENT}" TIMEOUT 900)
endif()
