# The module that holds everything that needs oneTBB, which a short program never loads.

ingot_add_module(threads)
target_link_libraries(ingot_threads PRIVATE TBB::tbb)
# The sanitizer would see the half of oneTBB that is in its headers, and take that for races.
target_compile_options(ingot_threads PRIVATE -fno-sanitize=thread)
