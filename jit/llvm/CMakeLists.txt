# The module that holds everything that needs LLVM.

# LLVM's package file runs checks in C.
enable_language(C)
find_package(LLVM 19.1 CONFIG QUIET HINTS /usr/lib/llvm-19)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "LLVM 19 was not found: install llvm-19-dev or pass -DINGOT_WITH_LLVM=OFF")
endif()

ingot_sources(sources .)
add_library(ingot_llvm MODULE ${sources})
ingot_configure(ingot_llvm)
target_include_directories(ingot_llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ingot_llvm PRIVATE ingot_ir LLVM)
target_link_options(ingot_llvm PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
set_target_properties(ingot_llvm PROPERTIES
  PREFIX "" OUTPUT_NAME llvm LIBRARY_OUTPUT_DIRECTORY ${INGOT_LIBRARY_DIR}/ingot)

target_compile_definitions(ingot_jit PUBLIC INGOT_WITH_LLVM)
