// Memory for generated code.
#pragma once

#include <cstddef>
#include <span>

namespace ingot {

/// A copy of some code in private pages, which are never writable and executable at once.
class ExecutablePages {
 public:
  /// Throws `ResourceError` if the system grants no executable memory.
  explicit ExecutablePages(std::span<const std::byte> code);
  ExecutablePages(const ExecutablePages&) = delete;
  ExecutablePages& operator=(const ExecutablePages&) = delete;
  ~ExecutablePages();

  template <class FunctionPointer>
  FunctionPointer function_at(std::size_t offset) const {
    return reinterpret_cast<FunctionPointer>(start_ + offset);
  }

 private:
  char* start_;
  std::size_t size_;
};

}  // namespace ingot
