#include "runtime/io/draft.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "jit/support/bytes_text.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/system_text.hpp"
#include "runtime/io/attributes.hpp"
#include "runtime/io/hidden.hpp"

namespace ingot::io {
namespace {

namespace fs = std::filesystem;

constexpr dim_t least_flushed_bytes = 256 << 10;
constexpr std::string_view creating = "create a file in its folder";

fs::path path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

// Tells a regular file from every other on any machine. Empty if that is not possible.
std::string identity_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  constexpr std::size_t uuid_length = 36;
  const std::string machine = text_of("/proc/sys/kernel/random/boot_id");
  if (machine.size() < uuid_length) return {};
  return fmt::format("{}:{}:{}", machine.substr(0, uuid_length), status.st_dev, status.st_ino);
}

[[noreturn]] void refuse_room(dim_t bytes, int error = errno) {
  fail(fmt::format("make room for {}", bytes_text(bytes)), error);
}

}  // namespace

Draft::~Draft() {
  if (!hidden_.empty()) unlinkat(folder_.get(), hidden_.c_str(), 0);
}

void Draft::create(const Destination& destination) {
  const std::optional<struct stat>& previous = destination.status;
  target_ = destination.path;
  // Otherwise a power cut after the rename could leave neither the old contents nor the new.
  flushes_ = previous.has_value();
  // A rename asks only the folder's permission, and would replace a read-only file.
  if (previous && faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0) fail("write to it");
  const unsigned mode = previous ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  if (!folder_.open(target_.parent_path() / ".", O_PATH)) fail(creating);
  if (!create_unnamed(mode)) {
    hidden_ = make_hidden(creating, [&](const std::string& name) {
      return file_.open_in(folder_, name, O_RDWR | O_CREAT | O_EXCL, mode);
    });
  }
  if (previous) copy_attributes(target_, *previous, file_.get());
}

// Only through /proc can the file be given a name later, so that is tried now.
bool Draft::create_unnamed(unsigned mode) {
  return file_.open_in(folder_, ".", O_RDWR | O_TMPFILE, mode) &&
         unnamed_.open(path_of(file_), O_PATH);
}

void Draft::reserve(dim_t bytes) {
  // Other errors mean that this file system cannot reserve, and writing will tell.
  if (uninterrupted([&] { return fallocate(file_.get(), 0, 0, bytes); }) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    refuse_room(bytes);
  }
}

void Draft::set_length(dim_t bytes) {
  if (uninterrupted([&] { return ftruncate(file_.get(), bytes); }) != 0) refuse_room(bytes);
}

std::string Draft::address() const {
  return fmt::format("/proc/{}/fd/{} {}", getpid(), file_.get(), identity_of(path_of(file_)));
}

bool Draft::join_at_address(const std::string& address) {
  const std::size_t space = address.find(' ');
  const std::string identity = address.substr(space + 1);
  flushes_ = true;
  // On another machine the path may lead to anything, so it is only looked at until that is known.
  Descriptor found;
  return !identity.empty() && found.open(address.substr(0, space), O_PATH) &&
         identity_of(path_of(found)) == identity && file_.open(path_of(found), O_WRONLY);
}

bool Draft::link_as(const std::string& name) const {
  const fs::path source = path_of(unnamed_);
  return linkat(AT_FDCWD, source.c_str(), folder_.get(), name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void Draft::give_name() {
  if (hidden_.empty())
    hidden_ = make_hidden(creating, [&](const std::string& name) { return link_as(name); });
}

fs::path Draft::name() {
  give_name();
  return target_.parent_path() / hidden_;
}

void Draft::join_by_name(const fs::path& name) {
  flushes_ = true;
  if (!file_.open(name, O_WRONLY)) fail("open the new file, whose folder every rank must see");
}

void Draft::write(dim_t offset, std::span<const std::byte> bytes) const {
  for (dim_t done = 0; done < std::ssize(bytes);) {
    const auto rest = bytes.subspan(as_size(done));
    const dim_t count =
        uninterrupted([&] { return pwrite(file_.get(), rest.data(), rest.size(), offset + done); });
    if (count < 0) fail("write to it");
    done += count;
  }
  // The disk starts now, so that `finish`, which nothing can stop, has little left to wait for.
  if (flushes_ && std::ssize(bytes) >= least_flushed_bytes)
    sync_file_range(file_.get(), offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
}

void Draft::finish() {
  if (flushes_ && fsync(file_.get()) != 0) fail("write to it");
  file_.close();
}

void Draft::commit() {
  finish();
  const std::string name = target_.filename();
  if (hidden_.empty() && link_as(name)) return;
  // A link cannot replace a file, so that takes a hidden name for the moment before the rename.
  give_name();
  if (renameat(folder_.get(), hidden_.c_str(), folder_.get(), name.c_str()) != 0)
    fail("replace it");
  hidden_.clear();
}

}  // namespace ingot::io
