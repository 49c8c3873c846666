# The module that holds everything that needs oneTBB, which a short program never loads.

ingot_add_module(threads)
target_link_libraries(ingot_threads PRIVATE TBB::tbb)
