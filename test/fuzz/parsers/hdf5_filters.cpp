// Fuzzes the undoing of HDF5's filters. An input's first four bytes choose the element's size, the
// filters and the chunk's size. The rest is taken once as a stored chunk, and once as elements.
#include <zlib.h>

#include <algorithm>

#include "jit/support/integers.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/modules/hdf5/module.hpp"
#include "test/fuzz/parsers/harness.hpp"

extern "C" const ingot::io::hdf5::Module ingot_hdf5_module;

namespace parser_fuzzing {
namespace {

using namespace ingot;
using namespace ingot::io::hdf5;

// The three filters, written plainly.
std::string shuffled(const std::string& bytes, std::size_t size) {
  std::string result = bytes;
  const std::size_t count = bytes.size() / size;
  for (std::size_t i = 0; i < count * size; ++i) result[i % size * count + i / size] = bytes[i];
  return result;
}

std::string deflated(const std::string& bytes) {
  uLong count = compressBound(bytes.size());
  std::string result(count, '\0');
  compress2(reinterpret_cast<Bytef*>(result.data()), &count,
            reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), 1);
  return result.substr(0, count);
}

std::string with_checksum(std::string bytes) {
  unsigned sum = 0, sum_of_sums = 0;
  const auto at = [&](std::size_t i) { return static_cast<unsigned char>(bytes[i]); };
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    sum = (sum + at(i) * 256U + at(i + 1)) % 65535;  // a string ends with a zero
    sum_of_sums = (sum_of_sums + sum) % 65535;
  }
  for (const unsigned byte : {sum, sum >> 8, sum_of_sums, sum_of_sums >> 8})
    bytes += static_cast<char>(byte);
  return bytes;
}

struct Pipeline {
  dim_t element_bytes;
  std::vector<dim_t> filters;

  std::string apply(std::string bytes) const {
    for (const dim_t filter : filters) {
      bytes = filter == deflate_filter   ? deflated(bytes)
              : filter == shuffle_filter ? shuffled(bytes, as_size(element_bytes))
                                         : with_checksum(bytes);
    }
    return bytes;
  }

  // Each buffer is exactly as large as promised, so that the sanitizer sees any excess.
  std::optional<std::string> undo(std::string_view stored, dim_t chunk_bytes) const try {
    std::vector<std::byte> into(as_size(chunk_bytes));
    std::vector<std::byte> scratch(as_size(scratch_for(chunk_bytes, std::ssize(filters))));
    const auto read = [&](std::span<std::byte> bytes) {
      require(bytes.size() == stored.size(), "it reads the whole chunk");
      std::ranges::copy(std::as_bytes(std::span(stored)), bytes.begin());
    };
    ingot_hdf5_module.decode({std::ssize(stored), element_bytes, filters, read}, into, scratch);
    return std::string(reinterpret_cast<const char*>(into.data()), into.size());
  } catch (const io::FileProblem&) {
    return std::nullopt;
  }
};

void examine_elements(const Pipeline& pipeline, const std::string& elements) {
  const dim_t size = std::ssize(elements);
  std::string stored = pipeline.apply(elements);
  require(pipeline.undo(stored, size) == elements, "it undoes the filters");
  require(!pipeline.undo(stored, size + 1), "a chunk that is too short is refused");
  require(size == 1 || !pipeline.undo(stored, size - 1), "a chunk that is too long is refused");
  if (!pipeline.filters.empty() && pipeline.filters.back() == fletcher32_filter) {
    stored[stored.size() / 2] ^= 1;
    require(!pipeline.undo(stored, size), "a changed bit is noticed");
  }
  std::vector<std::byte> scratch(as_size(scratch_for(size, 2)));
  const auto own =
      ingot_hdf5_module.encode(std::as_bytes(std::span(elements)), pipeline.element_bytes, scratch);
  const Pipeline usual{pipeline.element_bytes, {shuffle_filter, deflate_filter}};
  require(usual.undo({reinterpret_cast<const char*>(own.data()), own.size()}, size) == elements,
          "it undoes its own");
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string elements = "0123456789abcdef" + std::string(240, 'z');
  const auto input = [&](char filters, const Pipeline& pipeline) {
    return std::string{2, filters, '\xff', 0} + pipeline.apply(elements);
  };
  return {input(0, {4, {}}), input(0b1, {4, {1}}), input(0b110110, {4, {2, 1, 3}}),
          input(0b011011, {4, {3, 2, 1}})};
}

void examine(std::string_view input) {
  if (input.size() < 5) return;
  const auto byte = [&](std::size_t i) -> dim_t { return static_cast<unsigned char>(input[i]); };
  Pipeline pipeline{dim_t{1} << byte(0) % 5};
  for (dim_t choices = byte(1); choices % 4 != 0; choices /= 4)
    pipeline.filters.push_back(choices % 4);
  pipeline.undo(input.substr(4), 1 + byte(2) + 256 * (byte(3) % 16));
  examine_elements(pipeline, std::string(input.substr(4)));
}

}  // namespace parser_fuzzing
