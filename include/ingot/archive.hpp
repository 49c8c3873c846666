// Files that hold several named arrays: NumPy's .npz, safetensors, and HDF5 with netCDF-4.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ingot/array.hpp"
#include "ingot/run.hpp"

namespace ingot {

namespace detail {
class ArchiveReader;
}  // namespace detail

/// An open file of named arrays. Copies share the file, and any threads may use them at once.
class INGOT_API Archive {
 public:
  /// For Ingot's own use.
  explicit Archive(std::shared_ptr<const detail::ArchiveReader> reader);

  /// Every member, also those of a type that Ingot lacks: in the file's order for .npz, and
  /// otherwise sorted.
  [[nodiscard]] std::vector<std::string> names() const;

  /// A lazy array, as from `open_npy`, which may outlive the archive. Throws IoError if the member
  /// is damaged or unsupported, or is missing, and then lists those that exist.
  [[nodiscard]] Array operator[](std::string_view name) const;

  /// The numbers in an attribute of an HDF5 dataset, such as netCDF's "scale_factor". Empty if the
  /// member has no such attribute, as in the other formats.
  [[nodiscard]] std::optional<Array> attribute(std::string_view name, std::string_view key) const;

 private:
  std::shared_ptr<const detail::ArchiveReader> reader_;
};

// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// What NumPy's `savez` and `savez_compressed` write. Names lack the ".npy".
[[nodiscard]] INGOT_API Archive open_npz(const std::filesystem::path& path);

/// Tensors of any type that Ingot has, bf16 included.
[[nodiscard]] INGOT_API Archive open_safetensors(const std::filesystem::path& path);

/// The datasets of an HDF5 or netCDF-4 file, named as "group/name". Values are the stored ones:
/// no attribute scales or masks them.
[[nodiscard]] INGOT_API Archive open_hdf5(const std::filesystem::path& path);

/// What to save, as in `{{"a", a}, {"b", b}}`.
using NamedArrays = std::vector<std::pair<std::string, Array>>;

/// The options of `save_npz` and `save_hdf5`.
struct ArchiveOptions {
  /// With deflate, on all threads. Ranks cannot write such a file together.
  bool compress = false;
};

/// These compute and write one array after another, a tile at a time, and replace a previous file
/// only once the new one is whole. In HDF5, a name with slashes makes groups. A type that the
/// format lacks throws UsageError: bf16 in .npz, and c128 in safetensors.
INGOT_API void save_npz(const std::filesystem::path& path, const NamedArrays& arrays,
                        const ArchiveOptions& options = {}, const RunOptions& run = {});
INGOT_API void save_hdf5(const std::filesystem::path& path, const NamedArrays& arrays,
                         const ArchiveOptions& options = {}, const RunOptions& run = {});
INGOT_API void save_safetensors(const std::filesystem::path& path, const NamedArrays& arrays,
                                const RunOptions& run = {});

}  // namespace functions

using namespace functions;

}  // namespace ingot
