// New contents for a path, which appear there whole or not at all.
#pragma once

#include <string>

#include "runtime/io/destination.hpp"
#include "runtime/storage/buffer.hpp"

namespace ingot::io {

/// One process creates and commits it, and others may join in writing. Where the file system
/// allows, it has no name, so that nothing is left of it however the processes end.
class Draft final : public storage::Sink {
 public:
  Draft() = default;
  ~Draft() override;

  /// With the owner, permissions and attributes of the file that it will replace.
  void create(const Destination& destination);
  /// Claims the space if the file system can, so that a full disk shows before any work is done.
  void reserve(dim_t bytes);
  /// Must come before the first write if there are several writers. A client of a network file
  /// system takes a page beyond the end that it knows for zeros, and may write all of it back.
  void set_length(dim_t bytes);

  /// What another process of this machine needs to join, whether or not the draft has a name.
  std::string address() const;
  /// Returns false if the draft cannot be reached that way.
  bool join_at_address(const std::string& address);
  /// Gives it a hidden name in its folder, unless it has one.
  std::filesystem::path name();
  void join_by_name(const std::filesystem::path& name);

  /// For a library that writes the file itself. In the process that created it, it can be read too.
  int descriptor() const { return file_.get(); }

  bool is_sequential() const override { return false; }
  void write(dim_t offset, std::span<const std::byte> bytes) const override;
  /// Ends the writing of a process that joined.
  void finish();
  /// Puts it in place.
  void commit();

 private:
  bool create_unnamed(unsigned mode);
  void give_name();
  bool link_as(const std::string& name) const;

  /// Held open, since the program may change its working folder meanwhile.
  Descriptor folder_;
  Descriptor file_;
  /// Keeps an unnamed file alive once `file_` is closed.
  Descriptor unnamed_;
  std::filesystem::path target_;
  /// Its name in the folder, if any, which is removed unless the draft is committed.
  std::string hidden_;
  /// Whether the contents must reach the disk before the commit.
  bool flushes_ = false;
};

}  // namespace ingot::io
