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

}  // namespace

void log_line(int level, std::string_view text) {
  if (log_level() >= level) std::fputs(fmt::format("ingot: {}\n", text).c_str(), stderr);
}

void record_compilation(std::string_view executor, std::string_view kernel, double seconds) {
  ++compilations;
  log_line(2, fmt::format("compiled {} with {} in {:.3f} ms", kernel, executor, seconds * 1e3));
}

dim_t compilation_count() { return compilations; }

void dump(std::string_view kernel, std::string_view extension, std::string_view text) {
  const std::string path = fmt::format("{}/{}.{}", dump_dir(), kernel, extension);
  std::ofstream file(path);
  if (!(file << text << std::flush))
    throw IoError(fmt::format("INGOT_DUMP_DIR: cannot write {}", path));
}

}  // namespace ingot
