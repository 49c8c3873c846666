// What the formats of several named arrays share.
#pragma once

#include <functional>

#include "ingot/archive.hpp"
#include "runtime/io/output.hpp"

namespace ingot::detail {

/// One open file. Its functions may throw FileProblem, and any threads may call them at once.
class ArchiveReader {
 public:
  explicit ArchiveReader(std::string label) : label_(std::move(label)) {}
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  virtual ~ArchiveReader() = default;

  /// The operation and the file.
  const std::string& label() const { return label_; }

  virtual std::vector<std::string> names() const = 0;
  /// Empty if there is no such member. The array's errors begin with `member_label`.
  virtual std::optional<Array> open(std::string_view name,
                                    const std::string& member_label) const = 0;
  /// Of a member that exists.
  virtual std::optional<Array> attribute(std::string_view /*name*/,
                                         std::string_view /*key*/) const {
    return std::nullopt;
  }

 private:
  std::string label_;
};

}  // namespace ingot::detail

namespace ingot::io {

/// The shape with these extents. Throws FileProblem if no array can have it.
Shape shape_in_file(std::span<const dim_t> extents);

/// `save_file`, after checking that the names are distinct UTF-8 text, and that ranks do not
/// compress together.
void save_archive(std::string_view operation, const std::filesystem::path& path,
                  const NamedArrays& arrays, const ArchiveOptions& options, const RunOptions& run,
                  const std::function<void(Output&)>& write);

}  // namespace ingot::io
