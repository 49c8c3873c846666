// Stands in for file systems and machines that the tests do not have, by replacing calls of libc.
#pragma once

namespace ingot::test {

struct Lacks {
  bool fallocate = false;
  bool unnamed_files = false;
  /// As on another machine, whatever lies under /proc/PID is this unrelated file.
  const char* stranger = nullptr;
};

/// This process lacks these until the end of the scope.
class ScopedLacks {
 public:
  explicit ScopedLacks(Lacks lacks);
  ScopedLacks(const ScopedLacks&) = delete;
  ScopedLacks& operator=(const ScopedLacks&) = delete;
  ~ScopedLacks();
};

}  // namespace ingot::test
