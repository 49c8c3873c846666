// Between a chunk's elements and its stored bytes. Failures are thrown as io::FileProblem.
#pragma once

#include <span>

#include "runtime/io/modules/zarr/metadata.hpp"

namespace ingot::zarr {

/// No codec here makes more of a chunk than this, and a longer one is refused unread.
inline dim_t most_stored_bytes(dim_t chunk_bytes) { return chunk_bytes + chunk_bytes / 4 + 1024; }

/// Fills `into` from the first `stored_bytes` of the scratch. That has `most_stored_bytes`, and
/// twice as many if there is a codec before the last one that compresses.
void decode(std::span<const Codec> codecs, dim_t stored_bytes, std::span<std::byte> scratch,
            std::span<std::byte> into);

/// Gives the first bytes of the scratch, which has `most_stored_bytes`. The codec is zstd, blosc or
/// gzip.
std::span<const std::byte> compress(Codec codec, DType dtype, std::span<const std::byte> elements,
                                    std::span<std::byte> scratch);

}  // namespace ingot::zarr
