// Process-wide settings. Each starts from an environment variable, and none changes a result's
// bits. A value that cannot be used throws UsageError.
#pragma once

#include <cstdint>
#include <string>

#include "ingot/dtype.hpp"

namespace ingot {

/// What runs kernels on the CPU.
enum class Executor : std::uint8_t { automatic, interpreter, asmjit, llvm };

/// INGOT_EXECUTOR: `auto`, `interpreter`, `asmjit` or `llvm`.
INGOT_API void set_executor(Executor executor);
[[nodiscard]] INGOT_API Executor executor();

/// Warms up: compiles with LLVM every routine that has run so far under `auto`, and returns when
/// they are ready. One that LLVM cannot compile, or a build without LLVM, keeps its first code.
INGOT_API void wait_for_compiler();

/// INGOT_CACHE_DIR: the folder that keeps LLVM's and OpenCL's code between processes, or `off`.
/// Empty means `ingot` in the XDG cache folder. A folder that others may write to is not used.
INGOT_API void set_cache_dir(const std::string& folder);
[[nodiscard]] INGOT_API std::string cache_dir();

/// INGOT_THREADS: 1 to 1024, which may exceed the cores. Default: what the process may use.
INGOT_API void set_threads(int count);
[[nodiscard]] INGOT_API int threads();

/// INGOT_MEMORY_LIMIT: the most bytes that Ingot's own arrays may take on the CPU.
/// Default: what the machine and the process's cgroup allow.
INGOT_API void set_memory_limit(dim_t bytes);
[[nodiscard]] INGOT_API dim_t memory_limit();

/// INGOT_LOG: 0 is silent, 1 writes a line per launch to stderr, 2 adds plans and compilations.
INGOT_API void set_log_level(int level);
[[nodiscard]] INGOT_API int log_level();

/// INGOT_DUMP_DIR: the folder that receives each new kernel's IR and code, or empty for none.
INGOT_API void set_dump_dir(const std::string& folder);
[[nodiscard]] INGOT_API std::string dump_dir();

}  // namespace ingot
