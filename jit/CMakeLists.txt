# Stateless, so that modules and tests may each hold a copy.
ingot_sources(ir_sources ir math kernel)
add_library(ingot_ir STATIC ${ir_sources})
ingot_configure(ingot_ir)
target_link_libraries(ingot_ir PUBLIC fmt::fmt)

ingot_sources(jit_sources support cache cpu interpreter)
add_library(ingot_jit OBJECT ${jit_sources})
ingot_configure(ingot_jit)
target_link_libraries(ingot_jit PUBLIC ingot_ir TBB::tbb ${CMAKE_DL_LIBS})
set_source_files_properties(interpreter/calc.cpp PROPERTIES COMPILE_OPTIONS -O3)

if(INGOT_WITH_ASMJIT)
  add_subdirectory(asmjit)
endif()
if(INGOT_WITH_LLVM)
  add_subdirectory(llvm)
endif()
