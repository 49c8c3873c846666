# Random programs, run by NumPy 2 and by Ingot. `./dev test` names the Python that has it.

set(INGOT_NUMPY_PYTHON "" CACHE FILEPATH "A Python with NumPy 2 and SciPy, to compare with")

ingot_sources(sources .)
add_executable(ingot_numpy_driver ${sources})
ingot_configure(ingot_numpy_driver)
target_compile_options(ingot_numpy_driver PRIVATE -O0)
set_source_files_properties(statement.cpp PROPERTIES COMPILE_OPTIONS -O2) # it converts every byte
target_link_libraries(ingot_numpy_driver PRIVATE ingot::ingot)

if(INGOT_NUMPY_PYTHON)
  add_test(NAME numpy.programs COMMAND ${INGOT_NUMPY_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:ingot_numpy_driver>)
  set(errors ${INGOT_NUMPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/transform_errors.py
    $<TARGET_FILE:ingot_numpy_driver>)
  add_test(NAME numpy.transform_errors COMMAND ${errors})
  add_test(NAME numpy.long_transform_errors COMMAND ${errors} --long CONFIGURATIONS Long)
  set_tests_properties(numpy.programs numpy.transform_errors numpy.long_transform_errors PROPERTIES
    ENVIRONMENT "INGOT_DEVICE=cpu;INGOT_EXECUTOR=auto;${INGOT_TEST_ENVIRONMENT}" TIMEOUT 900)
else()
  message(STATUS "INGOT_NUMPY_PYTHON is not set, so no test compares programs with NumPy 2")
endif()
