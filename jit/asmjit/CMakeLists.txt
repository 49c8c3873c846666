# Part of the core library, so that the first run of a kernel loads nothing.
find_package(asmjit CONFIG REQUIRED)

ingot_sources(asmjit_sources .)
target_sources(ingot_jit PRIVATE ${asmjit_sources})
target_compile_definitions(ingot_jit PUBLIC INGOT_WITH_ASMJIT)
target_link_libraries(ingot_jit PRIVATE asmjit::asmjit)
# The archive's symbols stay out of the library's interface. See stderr_shim.cpp for the rest.
target_link_options(ingot_jit INTERFACE LINKER:--exclude-libs,libasmjit.a LINKER:--wrap=stderr)
