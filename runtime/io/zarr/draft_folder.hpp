// A new Zarr array for a path, which appears there whole or not at all. Failures are thrown as
// FileProblem.
#pragma once

#include "runtime/io/zarr/folder.hpp"

namespace ingot::zarr {

/// One process creates and commits it, and others may join in writing. Until then it has a hidden
/// name beside the path.
class DraftFolder {
 public:
  DraftFolder() = default;
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder();

  /// Refuses a path that holds anything but a Zarr array or an empty folder.
  void create(const std::filesystem::path& target);
  /// What another process needs to join.
  std::string address() const;
  void join(const std::filesystem::path& target, const std::string& address);

  const std::filesystem::path& path() const { return path_; }
  /// Makes the folders that the name leads through. Any threads may call it at once.
  void write(const std::string& name, std::span<const std::byte> bytes) const;
  /// Ends one process's writing.
  void finish() const;
  void commit();

 private:
  void replace();

  std::filesystem::path target_;
  std::filesystem::path path_;
  io::Descriptor folder_;
  /// Whether what is at `path_` is removed in the end. After a commit that is the old array.
  bool is_owned_ = false;
  /// Whether the contents must reach the disk before the commit.
  bool flushes_ = false;
};

}  // namespace ingot::zarr
