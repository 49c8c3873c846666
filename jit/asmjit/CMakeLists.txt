# Part of the core library, so that the first run of a kernel loads nothing.
find_package(asmjit CONFIG REQUIRED)

ingot_sources(asmjit_sources .)
add_library(ingot_asmjit OBJECT ${asmjit_sources})
ingot_configure(ingot_asmjit)
target_link_libraries(ingot_asmjit PUBLIC ingot_ir asmjit::asmjit)
target_precompile_headers(ingot_asmjit REUSE_FROM ingot_ir)
target_link_libraries(ingot_jit INTERFACE
  $<TARGET_OBJECTS:ingot_asmjit> $<LINK_ONLY:ingot_asmjit>)
# The archive's symbols stay out of the library's interface. See stderr_shim.cpp for the rest.
target_link_options(ingot_jit INTERFACE LINKER:--exclude-libs,libasmjit.a LINKER:--wrap=stderr)
