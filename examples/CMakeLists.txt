# Each .cpp file here is one program. CTest runs it with the arguments in small_<name>, if any, and
# it fails by exiting with a status other than 0.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  ingot_configure(${name})
  target_link_libraries(${name} PRIVATE ingot::ingot fmt::fmt)
  add_test(NAME example.${name} COMMAND ${name} ${small_${name}})
  set_tests_properties(example.${name} PROPERTIES
    ENVIRONMENT INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache)
endforeach()
