// Files: NumPy's .npy format, and raw elements.
#pragma once

#include <filesystem>

#include "ingot/array.hpp"
#include "ingot/run.hpp"

namespace ingot {

/// Reads the file now, into an array on the default device. Throws IoError, naming the file and the
/// cause, if it is damaged or holds a type that Ingot lacks.
[[nodiscard]] INGOT_API Array load_npy(const std::filesystem::path& path);

/// Reads only the header now. Each evaluation reads the elements that it needs, a tile at a time,
/// so the file may be larger than memory. The array keeps the file open, and sees changes made to
/// it in place, but not a file that replaces it.
[[nodiscard]] INGOT_API Array open_npy(const std::filesystem::path& path);

/// The same for bare elements in row-major order and this machine's byte order, from byte `offset`.
[[nodiscard]] INGOT_API Array open_raw(const std::filesystem::path& path, DType dtype,
                                       const Shape& shape, dim_t offset = 0);

/// Computes and writes `a` a tile at a time, so it may be larger than memory. A previous file is
/// replaced only once the new one is whole. The format has no bf16, which throws UsageError.
INGOT_API void save_npy(const std::filesystem::path& path, const Array& a,
                        const RunOptions& run = {});

/// The same without a header, for any type.
INGOT_API void save_raw(const std::filesystem::path& path, const Array& a,
                        const RunOptions& run = {});

}  // namespace ingot
