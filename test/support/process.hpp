// The process that a test runs in: its executor, settings, files and children.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ingot/settings.hpp"

namespace ingot::test {

/// "interpreter", "asmjit", "llvm", "auto" or "opencl", as the environment asks.
std::string executor_under_test();
bool on_opencl();
inline bool on_llvm() { return executor_under_test() == "llvm"; }

/// A whole number from the environment, or `fallback`.
dim_t environment_number(const char* variable, dim_t fallback);

/// The memory that the machine could still give this process, in bytes.
dim_t available_memory();

/// Sets the number of threads until the end of the scope.
class ScopedThreads {
 public:
  explicit ScopedThreads(int count) { set_threads(count); }
  ScopedThreads(const ScopedThreads&) = delete;
  ScopedThreads& operator=(const ScopedThreads&) = delete;
  ~ScopedThreads() { set_threads(previous_); }

 private:
  int previous_ = threads();
};

/// Sets the memory limit until the end of the scope.
class ScopedMemoryLimit {
 public:
  explicit ScopedMemoryLimit(dim_t bytes) { set_memory_limit(bytes); }
  ScopedMemoryLimit(const ScopedMemoryLimit&) = delete;
  ScopedMemoryLimit& operator=(const ScopedMemoryLimit&) = delete;
  ~ScopedMemoryLimit() { set_memory_limit(previous_); }

 private:
  dim_t previous_ = memory_limit();
};

/// A new empty folder, removed with its contents at the end of the scope.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  /// The path of a file inside it.
  std::string file(const std::string& name) const { return (path_ / name).string(); }

 private:
  std::filesystem::path path_;
};

/// Whether `body` returns true in a forked child, without crashing or hanging.
bool true_in_child(const std::function<bool()>& body);

/// Whether `body` returns true on a thread with a stack of this size.
bool true_on_stack_of(dim_t bytes, const std::function<bool()>& body);

/// All that this program prints when started again for one test, with "NAME=value" variables added.
std::string output_of_test(const std::string& test, const std::vector<std::string>& variables);

/// The most bytes that Ingot's arrays took during `body`, above what they took before it.
dim_t peak_bytes_of(const std::function<void()>& body);

}  // namespace ingot::test
