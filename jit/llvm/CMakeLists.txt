# The module that holds everything that needs LLVM.

# LLVM's package file runs checks in C.
enable_language(C)
find_package(LLVM 19.1 CONFIG QUIET HINTS /usr/lib/llvm-19)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "LLVM 19 was not found: install llvm-19-dev or pass -DINGOT_WITH_LLVM=OFF")
endif()

ingot_add_module(llvm)
target_include_directories(ingot_llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ingot_llvm PRIVATE ingot_ir LLVM)
