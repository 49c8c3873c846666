# Configured without tests, or as part of another project, Ingot neither has tests nor needs Boost.

include(${CMAKE_CURRENT_LIST_DIR}/run.cmake)

function(expect_no_tests name source)
  run("Generating done" ${CMAKE_COMMAND} -S ${source} -B ${SCRATCH}/${name}
    -DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON ${ARGN})
  run("Total Tests: 0" ${CMAKE_CTEST_COMMAND} --test-dir ${SCRATCH}/${name} --show-only)
endfunction()

expect_no_tests(alone ${INGOT_SOURCE} -DBUILD_TESTING=OFF)
expect_no_tests(embedded ${CMAKE_CURRENT_LIST_DIR}/consumer -DINGOT_SOURCE=${INGOT_SOURCE}
  -DBUILD_TESTING=ON)
