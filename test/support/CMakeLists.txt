ingot_sources(sources .)
add_library(ingot_test_support STATIC ${sources})
ingot_configure_test(ingot_test_support)
# The oracles do real work. This follows -O0, and so overrides it.
target_compile_options(ingot_test_support PRIVATE -O1)
target_link_libraries(ingot_test_support PUBLIC ingot ${MPFR_LIBRARY})
foreach(component ASMJIT LLVM OPENCL)
  ingot_pass_switch(${component} components.cpp)
endforeach()
