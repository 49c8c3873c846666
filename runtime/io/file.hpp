// Descriptors, and reading a file. Failures are thrown as FileProblem.
#pragma once

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>

#include "ingot/dtype.hpp"
#include "ingot/error.hpp"
#include "jit/support/float_mode.hpp"

namespace ingot::io {

/// A cause alone.
class FileProblem : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws a FileProblem that says "cannot `action`", and why.
[[noreturn]] void fail(std::string_view action, int error = errno);

/// Throws a FileProblem if the mode, as `stat` gives it, is a folder's.
void refuse_folder(unsigned mode);

/// Repeats a system call that a signal interrupts, since the host program may well handle some.
template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

/// Gives what `action()` does, and throws a FileProblem from it as IoError after the label.
template <class Action>
auto labelled(const std::string& label, Action action) {
  try {
    return action();
  } catch (const FileProblem& problem) {
    throw IoError(label + ": " + problem.what());
  }
}

/// Gives what `action(label)` does, and throws a FileProblem from it as IoError. The label names
/// the operation and the file.
template <class Action>
auto naming_file(std::string_view operation, const std::filesystem::path& path, Action action) {
  const DefaultFloatMode mode;  // joining paths multiplies by 1.5
  const std::string label = std::string(operation).append(": '").append(path.native()) + "'";
  return labelled(label, [&] { return action(label); });
}

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  /// These close what it held, and return false, with errno set, on failure.
  bool open(const std::filesystem::path& path, int flags, unsigned mode = 0);
  bool open_in(const Descriptor& folder, const std::filesystem::path& name, int flags,
               unsigned mode);
  bool duplicate(int other);
  bool adopt(int number);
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
  /// When it was opened, or 0 for a pipe.
  dim_t size() const { return size_.value_or(0); }
  int descriptor() const { return file_.get(); }

  /// The least share of the descriptors that the process may have which were in use once it was
  /// open.
  double share_of_descriptors() const;

  /// The same from `offset`, which leaves the position alone. Any threads may call it at once.
  dim_t read_at(dim_t offset, std::span<std::byte> into) const;
  /// The same, but throws FileProblem if the file ends before `into` is full.
  void read_all_at(dim_t offset, std::span<std::byte> into) const;
  /// Has the system start reading these bytes.
  void read_ahead(dim_t offset, dim_t bytes) const;
  /// Drops these bytes from the system's cache.
  void forget(dim_t offset, dim_t bytes) const;

 private:
  Descriptor file_;
  std::optional<dim_t> size_;
  dim_t position_ = 0;
};

}  // namespace ingot::io
