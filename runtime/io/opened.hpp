// Lazy arrays that read a file.
#pragma once

#include <memory>

#include "ingot/array.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/storage/buffer.hpp"

namespace ingot::io {

/// Has other files released, if this share of the descriptors is in use and that is too much.
void spare_descriptors(double used);

/// Refuses pipes and devices, and spares descriptors.
std::shared_ptr<InputFile> open_seekable(const std::filesystem::path& path);

/// The shape in which the file's elements are row-major.
Shape stored_shape(const NpyHeader& header);
/// Turns an array of that shape into one of the header's.
Array in_order(const Array& stored, const NpyHeader& header);

/// The array, on the default device, whose elements the source gives as the header lays them out.
Array opened(storage::Buffer source, const NpyHeader& header);

}  // namespace ingot::io
