# Archives, exchanged with the libraries that define their formats. Python makes and judges the
# files, and a driver passes its requests to Ingot.

add_executable(ingot_archive_driver driver.cpp)
ingot_configure(ingot_archive_driver)
target_compile_options(ingot_archive_driver PRIVATE -O0)
target_link_libraries(ingot_archive_driver PRIVATE ingot::ingot)

if(NOT INGOT_NUMPY_PYTHON)
  return()
endif()

function(add_archive_test name suite)
  add_test(NAME archives.${name} COMMAND ${INGOT_NUMPY_PYTHON} -B -m unittest ${suite} ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment INGOT_DEVICE=cpu INGOT_EXECUTOR=auto ${INGOT_TEST_ENVIRONMENT}
    DRIVER=$<TARGET_FILE:ingot_archive_driver> EXAMPLES=${PROJECT_BINARY_DIR}/examples)
  set_tests_properties(archives.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endfunction()

foreach(format HDF5 NPZ SAFETENSORS)
  string(TOLOWER ${format} name)
  if(INGOT_WITH_${format})
    add_archive_test(${name} ${name}_files)
  endif()
endforeach()
if(INGOT_WITH_NPZ)
  add_archive_test(npz_past_4_gib large_npz CONFIGURATIONS Long)
endif()
if(INGOT_EXAMPLES AND INGOT_WITH_HDF5 AND INGOT_WITH_NPZ AND INGOT_WITH_SAFETENSORS
    AND INGOT_WITH_ZARR)
  add_archive_test(examples example_programs)
endif()
