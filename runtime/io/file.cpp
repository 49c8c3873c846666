#include "runtime/io/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "jit/support/integers.hpp"

namespace ingot::io {
namespace {

namespace fs = std::filesystem;

constexpr dim_t least_flushed_bytes = 256 << 10;

[[noreturn]] void fail(std::string_view action, int error = errno) {
  throw FileProblem(fmt::format("cannot {}: {}", action, std::generic_category().message(error)));
}

// Signals interrupt system calls, and the host program may well handle some.
template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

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

void refuse_folder(const struct stat& status) {
  if (S_ISDIR(status.st_mode)) throw FileProblem("it is a folder, not a file");
}

// Unlike `canonical`, this also finds where a link to a file that does not exist leads.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; links <= most_links; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / next;
  }
  fail("write to it", ELOOP);
}

// Creates a file of a new name beside `target`, and returns its path.
fs::path create_beside(const fs::path& target, unsigned mode, Descriptor& file) {
  static std::atomic<unsigned> serial = 0;
  for (;;) {
    fs::path path = target.parent_path() / fmt::format(".ingot-{}-{}.tmp", getpid(), serial++);
    if (file.open(path, O_WRONLY | O_CREAT | O_EXCL, mode)) return path;
    if (errno != EEXIST) fail("create a file in its folder");
  }
}

// Only root may give a file away, and some file systems have no modes: neither stops a save.
void copy_access(const struct stat& from, int to) {
  const bool same_group = fchown(to, from.st_uid, from.st_gid) == 0 ||
                          fchown(to, static_cast<uid_t>(-1), from.st_gid) == 0;
  fchmod(to, from.st_mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

bool Descriptor::open(const fs::path& path, int flags, unsigned mode) {
  number_ = uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, mode); });
  return number_ >= 0;
}

void Descriptor::close() {
  if (::close(std::exchange(number_, -1)) != 0 && errno != EINTR) fail("write to it");
}

InputFile::InputFile(const fs::path& path) {
  struct stat status{};
  if (!file_.open(path, O_RDONLY) || fstat(file_.get(), &status) != 0) fail("open it");
  refuse_folder(status);
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
  posix_fadvise(file_.get(), 0, 0, POSIX_FADV_SEQUENTIAL);  // doubles the system's read-ahead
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

OutputFile::OutputFile(const fs::path& path) {
  struct stat previous{};
  replaces_ = stat(path.c_str(), &previous) == 0;
  if (!replaces_ && (errno != ENOENT || path.empty())) fail("write to it");
  if (replaces_) {
    refuse_folder(previous);
    if (!S_ISREG(previous.st_mode)) {
      if (!file_.open(path, O_WRONLY)) fail("write to it");
      return;
    }
    // A rename asks only the folder's permission, and would replace a read-only file.
    if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) fail("write to it");
  }
  target_ = follow_links(path);
  temporary_ = create_beside(target_, replaces_ ? S_IRUSR | S_IWUSR : DEFFILEMODE, file_);
  if (replaces_) copy_access(previous, file_.get());
}

OutputFile::OutputFile(const Draft& draft) : target_(draft.path), replaces_(true) {
  if (!file_.open(draft.path, O_WRONLY))
    fail("open the new file, whose folder every rank must see");
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::reserve(dim_t bytes) {
  // Other errors mean that this kind of file cannot reserve, and writing will tell.
  if (uninterrupted([&] { return fallocate(file_.get(), 0, 0, bytes); }) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    const int error = errno;
    fail(fmt::format("make room for {} bytes", bytes), error);
  }
}

void OutputFile::write(dim_t offset, std::span<const std::byte> bytes) const {
  for (dim_t done = 0; done < std::ssize(bytes);) {
    const auto rest = bytes.subspan(as_size(done));
    const dim_t count = uninterrupted([&] {
      return is_sequential() ? ::write(file_.get(), rest.data(), rest.size())
                             : pwrite(file_.get(), rest.data(), rest.size(), offset + done);
    });
    if (count < 0) fail("write to it");
    done += count;
  }
  // The disk starts now, so that `commit`, which nothing can stop, has little left to wait for.
  if (replaces_ && std::ssize(bytes) >= least_flushed_bytes)
    sync_file_range(file_.get(), offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
}

void OutputFile::commit() {
  // Without this, a power cut after the rename could leave neither the old contents nor the new.
  if (replaces_ && !is_sequential() && fdatasync(file_.get()) != 0) fail("write to it");
  file_.close();
  if (temporary_.empty()) return;
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail("replace it");
  temporary_.clear();
}

}  // namespace ingot::io
