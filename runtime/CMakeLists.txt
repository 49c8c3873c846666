ingot_sources(runtime_sources .)
add_library(ingot SHARED ${runtime_sources})
add_library(ingot::ingot ALIAS ingot)
ingot_configure(ingot)
target_include_directories(ingot INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ingot PRIVATE ingot_jit)
# Worker threads and fork handlers point into the library, so it must outlast any dlclose.
target_link_options(ingot PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(ingot PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${INGOT_LIBRARY_DIR}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# Modules are loaded rather than linked, but are built and installed wherever the library is.
foreach(module ingot_llvm ingot_opencl)
  if(TARGET ${module})
    add_dependencies(ingot ${module})
    set_target_properties(${module} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/ingot)
  endif()
endforeach()
