// What executors tell the user about their work: counts, log lines and dumps.
#pragma once

#include <string_view>

#include "ingot/dtype.hpp"

namespace ingot {

/// Writes a line to stderr if INGOT_LOG is at least `level`.
void log_line(int level, std::string_view text);

/// Counts and logs one translation of a kernel by an executor.
void record_compilation(std::string_view executor, std::string_view kernel, double seconds);
dim_t compilation_count();
dim_t llvm_compilation_count();

/// Counts and logs one kernel taken from the disk cache.
void record_cache_hit(std::string_view kernel);
dim_t cache_hit_count();

/// Writes `<kernel>.<extension>` in INGOT_DUMP_DIR, which must be set. Throws `IoError`.
void dump(std::string_view kernel, std::string_view extension, std::string_view text);

}  // namespace ingot
