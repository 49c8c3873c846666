// NumPy's .npy files.
#pragma once

#include <filesystem>

#include "ingot/array.hpp"

namespace ingot {

/// Reads the file now, into an array on the default device. Throws IoError, naming the file and the
/// cause, if it is damaged or holds a type that Ingot lacks.
INGOT_API Array load_npy(const std::filesystem::path& path);

/// Writes `a` piece by piece, so a lazy array may be larger than memory. A previous file is
/// replaced only once the new one is whole. The format has no bf16, which throws UsageError.
INGOT_API void save_npy(const std::filesystem::path& path, const Array& a);

}  // namespace ingot
