#include "runtime/exec/chunks/overflow.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "ingot/error.hpp"
#include "jit/support/bytes_text.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/integers.hpp"

namespace ingot::exec {
namespace {

template <class Byte, class Call>
bool move_all(Call call, int file, std::span<Byte> bytes, dim_t place) {
  while (!bytes.empty()) {
    const dim_t count = call(file, bytes.data(), bytes.size(), place);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes = bytes.subspan(as_size(count));
    place += count;
  }
  return true;
}

}  // namespace

Overflow::~Overflow() {
  if (file_ >= 0) close(file_);
}

void Overflow::open() {
  const char* folder = secure_getenv("TMPDIR");
  // Unlike /tmp, it is rarely in memory.
  if (folder == nullptr || *folder == 0) folder = "/var/tmp";
  file_ = ::open(folder, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
  struct statvfs system{};
  rlimit longest{};  // a write past which would raise a signal
  const bool is_open =
      file_ >= 0 && fstatvfs(file_, &system) == 0 && getrlimit(RLIMIT_FSIZE, &longest) == 0;
  capacity_ = is_open ? static_cast<dim_t>(std::min<std::uint64_t>(
                            system.f_bavail * system.f_frsize / 2, longest.rlim_cur))
                      : 0;
  log_line(1, fmt::format("decoded chunks exceed the memory limit, and {} has {} for them", folder,
                          bytes_text(*capacity_)));
}

std::optional<dim_t> Overflow::put(std::span<const std::byte> bytes) {
  if (!capacity_) open();
  dim_t place = end_;
  if (const auto reused = free_.find(std::ssize(bytes)); reused != free_.end()) {
    place = free_.extract(reused).mapped();
  } else if (end_ + std::ssize(bytes) <= *capacity_) {
    end_ += std::ssize(bytes);
  } else {
    return std::nullopt;
  }
  if (move_all(pwrite, file_, bytes, place)) return place;
  capacity_ = 0;
  return std::nullopt;
}

void Overflow::read(dim_t place, std::span<std::byte> into) const {
  if (move_all(pread, file_, into, place)) return;
  throw IoError(fmt::format("eval: cannot read decoded chunks back from a temporary file: {}",
                            std::generic_category().message(errno)));
}

}  // namespace ingot::exec
