# Objects, so that the planner's tests can link what the library does not export.
ingot_sources(runtime_sources .)
list(FILTER runtime_sources EXCLUDE REGEX "/mpi/[^/]*$")
list(FILTER runtime_sources EXCLUDE REGEX "/io/modules/[^/]*/[^/]*$")
add_library(ingot_runtime OBJECT ${runtime_sources})
ingot_configure(ingot_runtime)
target_include_directories(ingot_runtime SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(ingot_runtime PUBLIC ingot_jit)
target_precompile_headers(ingot_runtime REUSE_FROM ingot_ir)

# It rises when programs must be compiled again, as after a field is added to a public struct.
set(INGOT_ABI_VERSION 1 CACHE INTERNAL "")

add_library(ingot SHARED)
add_library(ingot::ingot ALIAS ingot)
ingot_configure(ingot)
target_include_directories(ingot INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ingot PRIVATE ingot_runtime ingot_jit)
# Worker threads and fork handlers point into the library, so it must outlast any dlclose.
target_link_options(ingot PRIVATE LINKER:-z,nodelete)
ingot_export_only(ingot library.map)
# Every program pays for each library, symbol and page that the loader touches.
target_link_options(ingot PRIVATE
  LINKER:--as-needed,-Bsymbolic-functions,--gc-sections,-z,pack-relative-relocs)
set_target_properties(ingot PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${INGOT_LIBRARY_DIR}
  SOVERSION ${INGOT_ABI_VERSION})
add_dependencies(ingot ingot_modules)
