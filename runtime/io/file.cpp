#include "runtime/io/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "jit/support/integers.hpp"

namespace ingot::io {
namespace {

namespace fs = std::filesystem;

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
}

std::optional<dim_t> InputFile::remaining() const {
  return size_ ? std::optional(*size_ - position_) : std::nullopt;
}

dim_t InputFile::read(std::span<std::byte> into) {
  const dim_t start = position_;
  while (!into.empty()) {
    const dim_t count =
        uninterrupted([&] { return ::read(file_.get(), into.data(), into.size()); });
    if (count < 0) fail("read it");
    if (count == 0) break;
    into = into.subspan(as_size(count));
    position_ += count;
  }
  return position_ - start;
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

void OutputFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const dim_t count =
        uninterrupted([&] { return ::write(file_.get(), bytes.data(), bytes.size()); });
    if (count < 0) fail("write to it");
    bytes = bytes.subspan(as_size(count));
  }
}

void OutputFile::commit() {
  // Without this, a power cut after the rename could leave neither the old contents nor the new.
  if (replaces_ && !temporary_.empty() && fdatasync(file_.get()) != 0) fail("write to it");
  file_.close();
  if (temporary_.empty()) return;
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail("replace it");
  temporary_.clear();
}

}  // namespace ingot::io
