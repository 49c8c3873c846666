// An entry is the file `<digest of the key>.kernel`: the value, then a digest of name and value.
#include "jit/cache/disk_cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <memory>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "jit/support/diagnostics.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cache {
namespace {

constexpr std::size_t digest_length = 32;
constexpr std::string_view extension = ".kernel";
constexpr dim_t block_bytes = 4096;

class File {
 public:
  File(int folder, const std::string& name, int flags)
      : descriptor_(openat(folder, name.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0600)) {
    if (descriptor_ >= 0) fstat(descriptor_, &status_);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  int descriptor() const { return descriptor_; }
  dim_t size() const { return status_.st_size; }
  bool is_open() const { return descriptor_ >= 0; }
  bool is_private() const {
    return is_open() && status_.st_uid == geteuid() && (status_.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  }

  // Empty on failure.
  std::string contents() const {
    std::string bytes(as_size(size()), '\0');
    return read(descriptor_, bytes.data(), bytes.size()) == size() ? bytes : std::string();
  }

 private:
  int descriptor_;
  struct stat status_{};
};

std::string name_of(std::string_view key) { return digest(key).append(extension); }

// Holds for unfinished entries too, which a killed process may leave. Other files are left alone.
bool is_entry(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == digest_length &&
         name.substr(digest_length).starts_with(extension);
}

void make_private_folders(const std::filesystem::path& folder) {
  std::filesystem::path partial;
  for (const std::filesystem::path& part : folder) mkdir((partial /= part).c_str(), 0700);
}

// Writing past the process's limit on file sizes would raise a signal.
bool may_write(std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

bool publish(const File& folder, const std::string& name, std::string_view bytes) {
  const std::string draft = fmt::format(
      "{}.{}.{}", name, gettid(), std::chrono::steady_clock::now().time_since_epoch().count());
  const File file(folder.descriptor(), draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open()) return false;
  const bool done =
      may_write(bytes.size()) &&
      write(file.descriptor(), bytes.data(), bytes.size()) == std::ssize(bytes) &&
      renameat(folder.descriptor(), draft.c_str(), folder.descriptor(), name.c_str()) == 0;
  if (!done) unlinkat(folder.descriptor(), draft.c_str(), 0);
  return done;
}

void trim(const File& folder, dim_t room) {
  struct Entry {
    std::pair<std::time_t, long> used;
    dim_t bytes;
    std::string name;
  };
  std::vector<Entry> entries;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(
      fdopendir(fcntl(folder.descriptor(), F_DUPFD_CLOEXEC, 0)), closedir);
  while (const dirent* item = listing ? readdir(listing.get()) : nullptr) {
    struct stat status{};
    if (is_entry(item->d_name) &&
        fstatat(folder.descriptor(), item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
      entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                         round_up(status.st_size, block_bytes),
                         item->d_name});
    }
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  for (const Entry& entry : entries) {
    room -= entry.bytes;
    if (room < 0) unlinkat(folder.descriptor(), entry.name.c_str(), 0);
  }
}

}  // namespace

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string digest_of_file(const std::string& path) {
  return digest(File(AT_FDCWD, path, O_RDONLY).contents());
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  const File folder(AT_FDCWD, folder_, O_RDONLY | O_DIRECTORY);
  if (!folder.is_private()) return std::nullopt;
  const std::string name = name_of(key);
  const File file(folder.descriptor(), name, O_RDONLY | O_NOFOLLOW);
  if (!file.is_private() || file.size() > capacity_) return std::nullopt;
  const std::string bytes = file.contents();
  if (bytes.size() < digest_length) return std::nullopt;
  std::string value = bytes.substr(0, bytes.size() - digest_length);
  if (!bytes.ends_with(digest(name + value))) return std::nullopt;
  futimens(file.descriptor(), nullptr);
  return value;
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  make_private_folders(folder_);
  const File folder(AT_FDCWD, folder_, O_RDONLY | O_DIRECTORY);
  const std::string name = name_of(key);
  std::string bytes(value);
  bytes += digest(name + bytes);
  if (!folder.is_private() || !publish(folder, name, bytes)) {
    log_line(2, fmt::format("not caching in {}: it must be writable by this user alone", folder_));
    return;
  }
  // Listing the folder is slow, so each trim leaves room for what comes before the next.
  static constinit std::atomic<dim_t> unlisted{default_capacity};
  const dim_t reserve = capacity_ / 8;
  unlisted += round_up(std::ssize(bytes), block_bytes);
  if (unlisted > reserve) {
    unlisted = 0;
    trim(folder, capacity_ - reserve);
  }
}

}  // namespace ingot::cache
