// Reading a file, and replacing one as a whole. Failures are thrown as FileProblem.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>

#include "ingot/dtype.hpp"
#include "ingot/error.hpp"

namespace ingot::io {

/// A cause alone.
class FileProblem : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Gives what `action(label)` does, and throws a FileProblem from it as IoError. The label names
/// the operation and the file.
template <class Action>
auto naming_file(std::string_view operation, const std::filesystem::path& path, Action action) {
  const std::string label = std::string(operation) + ": '" + path.string() + "'";
  try {
    return action(label);
  } catch (const FileProblem& problem) {
    throw IoError(label + ": " + problem.what());
  }
}

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  /// Returns false, with errno set, on failure.
  bool open(const std::filesystem::path& path, int flags, unsigned mode = 0);
  /// Some file systems report a failed write only here.
  void close();
  int get() const { return number_; }

 private:
  int number_ = -1;
};

/// A file or pipe that is read from its start, or a file that is read anywhere.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  /// The bytes that have not been read. A pipe does not know.
  std::optional<dim_t> remaining() const;
  /// Returns the number of bytes read, which is less than asked for only at the end.
  dim_t read(std::span<std::byte> into);
  dim_t position() const { return position_; }

  /// The same from `offset`, which leaves the position alone. Any threads may call it at once.
  dim_t read_at(dim_t offset, std::span<std::byte> into) const;
  /// Has the system start reading these bytes.
  void read_ahead(dim_t offset, dim_t bytes) const;
  /// Drops these bytes from the system's cache.
  void forget(dim_t offset, dim_t bytes) const;

 private:
  Descriptor file_;
  std::optional<dim_t> size_;
  dim_t position_ = 0;
};

/// New contents for a path, which appear there on `commit` or not at all. Symbolic links are
/// followed, and a previous file's owner and permissions carry over. A pipe or device cannot be
/// replaced, so it is written to directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  /// Helps another process to write the new contents that are at its `draft()`.
  struct Draft {
    std::filesystem::path path;
  };
  explicit OutputFile(const Draft& draft);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::filesystem::path& draft() const { return temporary_; }
  /// Claims the space, so that a full disk shows before any work is done.
  void reserve(dim_t bytes);
  /// Whether each write must start where the last one ended.
  bool is_sequential() const { return target_.empty(); }
  void write(dim_t offset, std::span<const std::byte> bytes) const;
  void commit();

 private:
  Descriptor file_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool replaces_ = false;
};

}  // namespace ingot::io
