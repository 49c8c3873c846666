# Random programs, run by NumPy 2 and by Ingot. `./dev test` names the Python that has it.

set(INGOT_NUMPY_PYTHON "" CACHE FILEPATH "A Python with NumPy 2, for the tests that compare with it")

ingot_sources(sources .)
add_executable(ingot_numpy_driver ${sources})
ingot_configure(ingot_numpy_driver)
target_compile_options(ingot_numpy_driver PRIVATE -O0)
target_link_libraries(ingot_numpy_driver PRIVATE ingot::ingot)

if(INGOT_NUMPY_PYTHON)
  add_test(NAME numpy.programs COMMAND ${INGOT_NUMPY_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:ingot_numpy_driver>)
  set_tests_properties(numpy.programs PROPERTIES
    ENVIRONMENT "INGOT_DEVICE=cpu;INGOT_EXECUTOR=auto;${INGOT_TEST_ENVIRONMENT}" TIMEOUT 900)
else()
  message(STATUS "INGOT_NUMPY_PYTHON is not set, so no test compares programs with NumPy 2")
endif()
