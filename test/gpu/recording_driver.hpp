// An OpenCL driver that has the properties of two GPUs, and notes each launch without running it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace ingot::test {

struct Gpu {
  /// What a compiler calls it.
  const char* target;
  const char* name;
  const char* vendor;
  std::uint32_t vendor_id;
  std::uint32_t compute_units;
  std::uint64_t group_size, local_bytes, argument_bytes, memory_bytes, buffer_bytes;
};

/// In the order of their device numbers.
inline constexpr std::array gpus{Gpu{"sm_90", "NVIDIA H100 80GB HBM3", "NVIDIA Corporation", 0x10de,
                                     132, 1024, 48 << 10, 4352, 80ULL << 30, 20ULL << 30},
                                 Gpu{"gfx90a", "gfx90a", "Advanced Micro Devices, Inc.", 0x1002,
                                     104, 256, 64 << 10, 1024, 64ULL << 30, 54ULL << 30}};

struct Launch {
  std::string source;
  std::string kernel;
  std::array<std::size_t, 3> groups{1, 1, 1}, group_size{1, 1, 1};
  /// The arguments as they lie in memory, each aligned to its size.
  std::vector<unsigned char> arguments;
};

struct Recording {
  std::vector<Launch> launches;
  /// The fills and copies that the driver would do itself, and the reads that the host waits for.
  int other_commands = 0;
  /// Every word that the host reads back.
  std::int64_t answer = 0;
};

extern Recording recording;

}  // namespace ingot::test
