#include <libdeflate.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "jit/support/integers.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/modules/hdf5/module.hpp"

namespace ingot::io::hdf5 {
namespace {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

// A shuffled chunk has every element's first byte, then every second byte, and so on.
template <std::size_t Size, bool Undo>
void move_bytes(const std::byte* __restrict from, std::byte* __restrict to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
#pragma GCC unroll 16
    for (std::size_t byte = 0; byte < Size; ++byte) {
      const std::size_t plain = i * Size + byte, shuffled = byte * count + i;
      to[Undo ? plain : shuffled] = from[Undo ? shuffled : plain];
    }
  }
}

// What is left over after the last whole element stays at the end.
template <bool Undo>
Bytes shuffle(ConstBytes from, dim_t element_bytes, Bytes to) {
  const std::size_t count = from.size() / as_size(element_bytes);
  std::size_t moved = count * as_size(element_bytes);
  switch (element_bytes) {
    case 2: move_bytes<2, Undo>(from.data(), to.data(), count); break;
    case 4: move_bytes<4, Undo>(from.data(), to.data(), count); break;
    case 8: move_bytes<8, Undo>(from.data(), to.data(), count); break;
    case 16: move_bytes<16, Undo>(from.data(), to.data(), count); break;
    default: moved = 0;
  }
  std::ranges::copy(from.subspan(moved), to.subspan(moved).begin());
  return to.first(from.size());
}

constexpr std::uint64_t modulus = 65535;

// Fletcher's two sums over little-endian words of 16 bits, the last one padded with a zero.
std::pair<std::uint64_t, std::uint64_t> fletcher_sums(ConstBytes bytes) {
  constexpr std::size_t block = 256;  // its sums fit in 32 bits
  std::uint64_t sum = 0, sum_of_sums = 0;
  for (std::size_t at = 0; at < bytes.size(); at += 2 * block) {
    const std::size_t length = std::min(2 * block, bytes.size() - at), count = (length + 1) / 2;
    std::array<std::uint16_t, block> words{};
    std::memcpy(words.data(), &bytes[at], length);
    std::uint32_t plain = 0, weighted = 0;
    for (std::uint16_t i = 0; i < block; ++i) {
      plain += words[i];
      weighted += std::uint32_t{words[i]} * i;
    }
    sum += plain;
    sum_of_sums = (sum_of_sums + count * sum - weighted) % modulus;
    sum %= modulus;
  }
  return {sum, sum_of_sums};
}

// The format sums big-endian words, which multiplies both sums by 256. Before version 1.6.3,
// libhdf5 did not, and it still accepts those.
Bytes without_checksum(Bytes bytes) {
  std::array<std::uint16_t, 2> stored{};
  if (bytes.size() < sizeof stored) throw FileProblem("it is too short for its checksum");
  const Bytes rest = bytes.first(bytes.size() - sizeof stored);
  std::memcpy(stored.data(), &bytes[rest.size()], sizeof stored);
  const auto sums = fletcher_sums(rest);
  for (const std::uint64_t factor : {256U, 1U}) {
    if (sums.first * factor % modulus == stored[0] % modulus &&
        sums.second * factor % modulus == stored[1] % modulus)
      return rest;
  }
  throw FileProblem("it is damaged: its checksum (Fletcher-32) is wrong");
}

[[noreturn]] void refuse_size(dim_t found, dim_t expected) {
  throw FileProblem("it is damaged: it has " + std::to_string(found) + " bytes, and should have " +
                    std::to_string(expected));
}

Bytes inflate(ConstBytes from, Bytes to, dim_t chunk_bytes) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  std::size_t count = 0;
  const libdeflate_result result = libdeflate_zlib_decompress(
      inflater.get(), from.data(), from.size(), to.data(), to.size(), &count);
  if (result == LIBDEFLATE_SUCCESS) return to.first(count);
  if (result != LIBDEFLATE_INSUFFICIENT_SPACE)
    throw FileProblem("it is damaged: its deflate stream or that stream's checksum is wrong");
  throw FileProblem("it is damaged: it inflates beyond its stated " + std::to_string(chunk_bytes) +
                    " bytes");
}

void decode(const StoredChunk& chunk, Bytes into, Bytes scratch) {
  const dim_t size = std::ssize(into), room = most_stored_bytes(size);
  if (chunk.filters.empty() ? chunk.bytes != size : chunk.bytes > room)
    refuse_size(chunk.bytes, size);
  Bytes bytes = chunk.filters.empty() ? into : scratch.first(as_size(chunk.bytes));
  chunk.read(bytes);
  // The filters alternate between the two halves of the scratch, and the last writes the result.
  for (std::size_t i = chunk.filters.size(); i-- > 0;) {
    if (chunk.filters[i] == fletcher32_filter) {
      bytes = without_checksum(bytes);
      continue;
    }
    const dim_t other_half = bytes.data() == scratch.data() ? room : 0;
    const Bytes next = i == 0 ? into : scratch.subspan(as_size(other_half), as_size(room));
    if (chunk.filters[i] == deflate_filter) {
      bytes = inflate(bytes, next, size);
    } else {
      if (bytes.size() > next.size()) refuse_size(std::ssize(bytes), size);
      bytes = shuffle<true>(bytes, chunk.element_bytes, next);
    }
  }
  if (std::ssize(bytes) != size) refuse_size(std::ssize(bytes), size);
  if (bytes.data() != into.data()) std::ranges::copy(bytes, into.begin());
}

ConstBytes encode(ConstBytes elements, dim_t element_bytes, Bytes scratch) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater(
      libdeflate_alloc_compressor(deflate_level), libdeflate_free_compressor);
  if (!deflater) throw std::bad_alloc();
  const Bytes shuffled = shuffle<false>(elements, element_bytes, scratch);
  const Bytes rest = scratch.subspan(shuffled.size());
  const std::size_t count = libdeflate_zlib_compress(deflater.get(), shuffled.data(),
                                                     shuffled.size(), rest.data(), rest.size());
  if (count == 0) throw FileProblem("cannot deflate a chunk");
  return rest.first(count);
}

}  // namespace

extern "C" INGOT_API const Module ingot_hdf5_module{decode, encode};

}  // namespace ingot::io::hdf5
