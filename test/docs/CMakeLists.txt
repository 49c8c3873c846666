# The code that the README and the docs show, compiled and run page by page.

find_package(Eigen3 REQUIRED NO_MODULE)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
if(NOT TARGET ingot::mpi)
  list(FILTER pages EXCLUDE REGEX mpi.md$)
endif()
if(NOT INGOT_WITH_ZARR)
  list(FILTER pages EXCLUDE REGEX zarr.md$)
endif()
if(NOT INGOT_WITH_HDF5)
  list(FILTER pages EXCLUDE REGEX archives.md$)
endif()
add_custom_command(OUTPUT snippets.cpp DEPENDS extract.py ${pages}
  COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/extract.py snippets.cpp ${pages})
add_executable(ingot_docs main.cpp snippets.cpp)
ingot_configure(ingot_docs)
set_source_files_properties(snippets.cpp PROPERTIES COMPILE_OPTIONS "-O0;-Wno-unused")
target_link_libraries(ingot_docs PRIVATE ingot::ingot Eigen3::Eigen $<TARGET_NAME_IF_EXISTS:ingot::mpi>)

foreach(page ${pages})
  cmake_path(GET page STEM name)
  file(STRINGS ${page} blocks REGEX "^```cpp$")
  if(blocks AND (TARGET ingot_opencl OR NOT name STREQUAL devices))
    set(launcher "")
    if(name STREQUAL mpi)
      set(launcher ${INGOT_MPIRUN} 1)
    endif()
    add_test(NAME docs.${name} COMMAND ${launcher} $<TARGET_FILE:ingot_docs> ${name})
    set_tests_properties(docs.${name} PROPERTIES
      ENVIRONMENT "INGOT_DEVICE=cpu;INGOT_EXECUTOR=auto;${INGOT_TEST_ENVIRONMENT}")
  endif()
endforeach()
