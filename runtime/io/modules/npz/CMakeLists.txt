# Debian's CMake files for libzip need its command-line tools, so it is found directly.
find_package(ZLIB REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_path(DEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)

ingot_add_module(npz)
target_include_directories(ingot_npz SYSTEM PRIVATE ${ZIP_INCLUDE_DIR} ${DEFLATE_INCLUDE_DIR})
target_link_libraries(ingot_npz PRIVATE ${ZIP_LIBRARY} ${DEFLATE_LIBRARY} ZLIB::ZLIB)
