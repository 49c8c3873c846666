find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_path(DEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)

ingot_add_module(hdf5)
target_include_directories(ingot_hdf5 SYSTEM PRIVATE ${DEFLATE_INCLUDE_DIR})
target_link_libraries(ingot_hdf5 PRIVATE ${DEFLATE_LIBRARY})
# The shuffles and checksums are plain loops, which only this level vectorises.
target_compile_options(ingot_hdf5 PRIVATE -O3)
