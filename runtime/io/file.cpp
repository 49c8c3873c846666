#include "runtime/io/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "jit/support/integers.hpp"

namespace ingot::io {
namespace {

namespace fs = std::filesystem;

// Calls `read(what is left, bytes done)` until `into` is full or the file ends.
template <class Read>
dim_t fill(std::span<std::byte> into, Read read) {
  dim_t done = 0;
  while (done < std::ssize(into)) {
    const dim_t count = uninterrupted([&] { return read(into.subspan(as_size(done)), done); });
    if (count < 0) fail("read it");
    if (count == 0) break;
    done += count;
  }
  return done;
}

}  // namespace

void fail(std::string_view action, int error) {
  throw FileProblem(fmt::format("cannot {}: {}", action, std::generic_category().message(error)));
}

void refuse_folder(unsigned mode) {
  if (S_ISDIR(mode)) throw FileProblem("it is a folder, not a file");
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

bool Descriptor::open(const fs::path& path, int flags, unsigned mode) {
  return adopt(uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, mode); }));
}

bool Descriptor::open_in(const Descriptor& folder, const fs::path& name, int flags, unsigned mode) {
  return adopt(
      uninterrupted([&] { return openat(folder.get(), name.c_str(), flags | O_CLOEXEC, mode); }));
}

bool Descriptor::duplicate(int other) { return adopt(fcntl(other, F_DUPFD_CLOEXEC, 0)); }

bool Descriptor::adopt(int number) {
  const int error = errno;
  if (number_ >= 0) ::close(number_);
  errno = error;
  number_ = number;
  return number_ >= 0;
}

void Descriptor::close() {
  if (::close(std::exchange(number_, -1)) != 0 && errno != EINTR) fail("write to it");
}

InputFile::InputFile(const fs::path& path) {
  struct stat status{};
  if (!file_.open(path, O_RDONLY) || fstat(file_.get(), &status) != 0) fail("open it");
  refuse_folder(status.st_mode);
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
  posix_fadvise(file_.get(), 0, 0, POSIX_FADV_SEQUENTIAL);  // doubles the system's read-ahead
}

// The system hands out the lowest free number.
double InputFile::share_of_descriptors() const {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return 0;
  return (file_.get() + 1.0) / static_cast<double>(limit.rlim_cur);
}

std::optional<dim_t> InputFile::remaining() const {
  return size_ ? std::optional(*size_ - position_) : std::nullopt;
}

dim_t InputFile::read(std::span<std::byte> into) {
  const dim_t count = fill(into, [&](std::span<std::byte> rest, dim_t /*done*/) {
    return ::read(file_.get(), rest.data(), rest.size());
  });
  position_ += count;
  return count;
}

dim_t InputFile::read_at(dim_t offset, std::span<std::byte> into) const {
  return fill(into, [&](std::span<std::byte> rest, dim_t done) {
    return pread(file_.get(), rest.data(), rest.size(), offset + done);
  });
}

void InputFile::read_all_at(dim_t offset, std::span<std::byte> into) const {
  if (read_at(offset, into) < std::ssize(into)) {
    throw FileProblem(fmt::format("it is cut short: the file should reach to byte {}",
                                  offset + std::ssize(into)));
  }
}

void InputFile::read_ahead(dim_t offset, dim_t bytes) const {
  // Linux cuts each hint down to the device's read-ahead size, which is at least this by default.
  constexpr dim_t longest_hint = 128 << 10;
  for (dim_t done = 0; done < bytes; done += longest_hint) {
    posix_fadvise(file_.get(), offset + done, std::min(longest_hint, bytes - done),
                  POSIX_FADV_WILLNEED);
  }
}

void InputFile::forget(dim_t offset, dim_t bytes) const {
  posix_fadvise(file_.get(), offset, bytes, POSIX_FADV_DONTNEED);
}

}  // namespace ingot::io
