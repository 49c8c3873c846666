#include "runtime/io/modules/zarr/checksum.hpp"

#include <array>
#include <cstring>

#include "runtime/io/file.hpp"

namespace ingot::zarr {
namespace {

constexpr std::array<std::uint32_t, 256> remainders = [] {
  constexpr std::uint32_t reflected_polynomial = 0x82f63b78;
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t rest = byte;
    for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1) ^ ((rest & 1) * reflected_polynomial);
    table[byte] = rest;
  }
  return table;
}();

#ifdef __x86_64__
// Leaves fewer than eight bytes.
[[gnu::target("sse4.2")]] std::uint32_t by_words(std::uint64_t crc,
                                                 std::span<const std::byte>& bytes) {
  for (unsigned long long word = 0; bytes.size() >= sizeof word;
       bytes = bytes.subspan(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    crc = __builtin_ia32_crc32di(crc, word);
  }
  return static_cast<std::uint32_t>(crc);
}
#endif

}  // namespace

std::uint32_t crc32c(std::span<const std::byte> bytes) {
  std::uint32_t crc = ~0U;
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) crc = by_words(crc, bytes);
#endif
  for (const std::byte byte : bytes)
    crc = (crc >> 8) ^ remainders[(crc ^ std::to_integer<std::uint32_t>(byte)) & 0xff];
  return ~crc;
}

std::span<const std::byte> without_checksum(std::span<const std::byte> bytes) {
  std::uint32_t stated = 0;
  if (bytes.size() < sizeof stated) throw io::FileProblem("it is too short to hold its checksum");
  std::memcpy(&stated, bytes.last(sizeof stated).data(), sizeof stated);
  bytes = bytes.first(bytes.size() - sizeof stated);
  if (crc32c(bytes) != stated) throw io::FileProblem("it is damaged: its crc32c checksum is wrong");
  return bytes;
}

}  // namespace ingot::zarr
