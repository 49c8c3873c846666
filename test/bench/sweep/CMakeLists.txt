# Ingot's side of `./dev bench --sweep`, which sweep.py loads into NumPy's process.
add_library(ingot_sweep MODULE EXCLUDE_FROM_ALL operations.cpp)
ingot_configure(ingot_sweep)
target_link_libraries(ingot_sweep PRIVATE ingot::ingot)
set_target_properties(ingot_sweep PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
