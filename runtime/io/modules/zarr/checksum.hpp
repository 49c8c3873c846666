// CRC-32C, as Zarr appends it to chunks and to the indices of shards.
#pragma once

#include <cstdint>
#include <span>

namespace ingot::zarr {

/// The bytes before their checksum. Throws io::FileProblem unless it is right.
std::span<const std::byte> without_checksum(std::span<const std::byte> bytes);

std::uint32_t crc32c(std::span<const std::byte> bytes);

}  // namespace ingot::zarr
