// Reading a file, and replacing one as a whole. Failures are thrown as FileProblem.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>

#include "ingot/dtype.hpp"

namespace ingot::io {

/// A cause alone. The public function adds its own name and the path, and throws IoError.
class FileProblem : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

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

/// A file or pipe that is read from its start.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  /// The bytes that have not been read. A pipe does not know.
  std::optional<dim_t> remaining() const;
  /// Returns the number of bytes read, which is less than asked for only at the end.
  dim_t read(std::span<std::byte> into);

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
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Claims the space, so that a full disk shows before any work is done.
  void reserve(dim_t bytes);
  void write(std::span<const std::byte> bytes);
  void commit();

 private:
  Descriptor file_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool replaces_ = false;
};

}  // namespace ingot::io
