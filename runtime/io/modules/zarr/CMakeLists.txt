# The module that holds Zarr's JSON and codecs.

find_package(nlohmann_json 3.11 REQUIRED)
ingot_add_module(zarr)
target_link_libraries(ingot_zarr PRIVATE nlohmann_json::nlohmann_json fmt::fmt)
foreach(pair zstd:zstd.h blosc:blosc.h deflate:libdeflate.h)
  string(REPLACE : ";" pair ${pair})
  list(POP_FRONT pair library header)
  find_path(INGOT_${library}_INCLUDE_DIR ${header} REQUIRED)
  find_library(INGOT_${library}_LIBRARY ${library} REQUIRED)
  target_include_directories(ingot_zarr SYSTEM PRIVATE ${INGOT_${library}_INCLUDE_DIR})
  target_link_libraries(ingot_zarr PRIVATE ${INGOT_${library}_LIBRARY})
endforeach()
