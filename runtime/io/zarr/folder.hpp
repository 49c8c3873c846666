// A Zarr array's folder, whose files are reached without following links. Failures are thrown as
// FileProblem.
#pragma once

#include <sys/stat.h>

#include "runtime/io/file.hpp"
#include "runtime/io/modules/zarr/module.hpp"

namespace ingot::zarr {

/// Throws ResourceError if it was not built, or lacks a library.
const Module& module();

/// A regular file within a folder.
class Member {
 public:
  /// `name` may lead through folders, with slashes.
  Member(const io::Descriptor& folder, std::string_view name);

  bool exists() const { return file_.get() >= 0; }
  const struct stat& status() const { return status_; }
  Stretch whole() const { return {0, status_.st_size}; }
  void read(dim_t offset, std::span<std::byte> into) const;
  std::string text(Stretch stretch) const;
  void expect(Stretch stretch) const;

 private:
  io::Descriptor file_;
  struct stat status_{};
};

/// The file that says what a folder is.
struct Description {
  const char* name;
  int version;
  bool is_group;
  std::string text;
};

std::optional<Description> describe(const io::Descriptor& folder);

/// Gives what `action` does, and puts the member's name before a FileProblem from it.
template <class Action>
auto naming_member(std::string_view name, Action action) {
  try {
    return action();
  } catch (const io::FileProblem& problem) {
    throw io::FileProblem("'" + std::string(name) + "': " + problem.what());
  }
}

/// The name of a chunk's or a shard's file, given its place along each axis.
std::string key_of(const Metadata& metadata, std::span<const dim_t> index);

}  // namespace ingot::zarr
