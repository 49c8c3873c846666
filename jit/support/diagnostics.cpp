#include "jit/support/diagnostics.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstdio>
#include <fstream>

#include "ingot/error.hpp"
#include "ingot/settings.hpp"

namespace ingot {
namespace {

constinit std::atomic<dim_t> compilations{0};
constinit std::atomic<dim_t> llvm_compilations{0};
constinit std::atomic<dim_t> cache_hits{0};

}  // namespace

void log_line(int level, std::string_view text) {
  if (log_level() >= level) std::fputs(fmt::format("ingot: {}\n", text).c_str(), stderr);
}

void record_compilation(std::string_view executor, std::string_view kernel, double seconds) {
  ++compilations;
  if (executor == "llvm") ++llvm_compilations;
  log_line(2, fmt::format("compiled {} with {} in {:.3f} ms", kernel, executor, seconds * 1e3));
}

dim_t compilation_count() { return compilations; }
dim_t llvm_compilation_count() { return llvm_compilations; }

void record_cache_hit(std::string_view kernel) {
  ++cache_hits;
  log_line(2, fmt::format("found {} in the disk cache", kernel));
}

dim_t cache_hit_count() { return cache_hits; }

void dump(std::string_view kernel, std::string_view extension, std::string_view text) {
  const std::string path = fmt::format("{}/{}.{}", dump_dir(), kernel, extension);
  std::ofstream file(path);
  if (!(file << text << std::flush))
    throw IoError(fmt::format("INGOT_DUMP_DIR: cannot write {}", path));
}

}  // namespace ingot
