// The fortified headers define `open` inline.
#undef _FORTIFY_SOURCE

#include "test/mpi/file_system.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <string_view>

namespace {

constinit thread_local ingot::test::Lacks lacking;

int refuse() {
  errno = EOPNOTSUPP;
  return -1;
}

int open_as_lacking(int folder, const char* path, int flags, va_list rest) {
  const bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  const unsigned mode = is_unnamed || (flags & O_CREAT) != 0 ? va_arg(rest, unsigned) : 0;
  if (lacking.unnamed_files && is_unnamed) return refuse();
  const std::string_view name = path;
  if (lacking.stranger != nullptr && name.starts_with("/proc/") &&
      name.find_first_of("123456789") == 6)
    path = lacking.stranger;
  return static_cast<int>(syscall(SYS_openat, folder, path, flags, mode));
}

}  // namespace

ingot::test::ScopedLacks::ScopedLacks(Lacks lacks) { lacking = lacks; }
ingot::test::ScopedLacks::~ScopedLacks() { lacking = {}; }

extern "C" {

[[gnu::visibility("default")]] int fallocate(int file, int mode, off_t offset, off_t length) {
  if (lacking.fallocate) return refuse();
  return static_cast<int>(syscall(SYS_fallocate, file, mode, offset, length));
}

[[gnu::visibility("default")]] int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = open_as_lacking(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return file;
}

[[gnu::visibility("default")]] int openat(int folder, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = open_as_lacking(folder, path, flags, rest);
  va_end(rest);
  return file;
}

}  // extern "C"
