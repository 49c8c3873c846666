// Fuzzes what lists an archive's members. An input is a zip file if it starts with "PK", and
// otherwise the JSON of a safetensors file.
#include <algorithm>
#include <cstring>

#include "jit/support/integers.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/modules/safetensors/module.hpp"
#include "runtime/io/npz/zip_records.hpp"
#include "test/fuzz/parsers/harness.hpp"

extern "C" const ingot::io::npz::Module ingot_npz_module;
extern "C" const ingot::io::safetensors::Module ingot_safetensors_module;

namespace parser_fuzzing {
namespace {

using namespace ingot;
using io::npz::Entry;

constexpr dim_t data_bytes = 4096;

// Marks the bytes as taken.
void require_unclaimed(std::vector<bool>& taken, dim_t start, dim_t bytes) {
  require(start >= 0 && bytes >= 0 && bytes <= std::ssize(taken) - start,
          "a member is in the file");
  for (dim_t at = start; at < start + bytes; ++at) {
    require(!taken[as_size(at)], "members lie apart");
    taken[as_size(at)] = true;
  }
}

void examine_safetensors(std::string_view json) {
  const auto& [parse, print] = ingot_safetensors_module;
  const io::safetensors::Header header = parse(json, data_bytes);
  std::vector<bool> taken(data_bytes);
  for (const auto& [name, tensor] : header) {
    require_unclaimed(taken, tensor.begin, tensor.end - tensor.begin);
    const std::optional<DType> dtype = type_of(tensor);
    if (!dtype) continue;
    dim_t bytes = size_of(*dtype);
    for (const dim_t extent : tensor.shape)
      bytes = std::min(bytes * std::min(extent, data_bytes + 1), data_bytes + 1);
    require(bytes == tensor.end - tensor.begin, "a tensor has the bytes of its shape");
  }
  try {
    require(parse(print(header), data_bytes) == header, "it survives a round trip");
  } catch (const io::FileProblem&) {
    require(false, "what is printed is accepted");
  }
}

io::npz::ReadAt reader_of(std::string_view bytes) {
  return [=](dim_t offset, std::span<std::byte> into) {
    const std::string_view part =
        bytes.substr(std::min(as_size(offset), bytes.size()), into.size());
    std::ranges::copy(std::as_bytes(std::span(part)), into.begin());
    return std::ssize(part);
  };
}

void examine_stream(std::string_view stream) {
  const auto inflater = ingot_npz_module.start_inflating();
  std::vector<std::byte> buffer(7), head(50), rest(500), again(500);
  inflater->inflate(reader_of(stream), buffer, head);
  const auto copy = inflater->copy();
  const dim_t count = inflater->inflate(reader_of(stream), buffer, rest);
  buffer.resize(100);
  require(copy->inflate(reader_of(stream), buffer, again) == count && rest == again,
          "a copy goes on as the original does");
}

void examine_zip(std::string_view file) {
  std::vector<bool> taken(file.size());
  for (const Entry& entry : ingot_npz_module.entries(reader_of(file), std::ssize(file))) {
    require_unclaimed(taken, entry.start, entry.stored_bytes);
    require(entry.is_deflated ? entry.bytes >= 0 && entry.bytes < 1100 * (entry.stored_bytes + 1)
                              : entry.bytes == entry.stored_bytes,
            "a size is possible");
    if (entry.is_deflated)
      examine_stream(file.substr(as_size(entry.start), as_size(entry.stored_bytes)));
  }
}

std::string zip_file(bool has_trailers) {
  std::string contents;
  for (int i = 0; i < 100; ++i) contents += std::to_string(i % 17);
  std::vector<Entry> entries;
  std::string file;
  for (const bool is_deflated : {false, true}) {
    const std::string stored =
        is_deflated ? ingot_npz_module.deflate(std::as_bytes(std::span(contents))) + '\3' + '\0'
                    : contents;
    Entry entry{is_deflated ? "b.npy" : "a.npy",
                {},
                is_deflated,
                0,
                std::ssize(stored),
                std::ssize(contents)};
    file += local_header(entry, has_trailers);
    entry.start = std::ssize(file);
    file += stored + (has_trailers ? trailer(entry) : "");
    entries.push_back(entry);
  }
  return file + directory(entries, has_trailers, std::ssize(file));
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string usual = R"({"__metadata__": {"a": "\u00e9"},
    "a": {"dtype": "BF16", "shape": [2, 3], "data_offsets": [1, 13]},
    "b": {"data_offsets": [13, 21], "shape": [], "dtype": "C64", "more": [{"c": null}, -1.5]}})";
  const std::string empty =
      R"({"a":{"dtype":"F4","shape":[0,9223372036854775807],"data_offsets":[4096,4096]}} )";
  return {zip_file(false), zip_file(true), io::npz::directory({}, false, 0), usual, empty};
}

void examine(std::string_view input) try {
  input.starts_with("PK") ? examine_zip(input) : examine_safetensors(input);
} catch (const io::FileProblem& problem) {
  const std::string_view text = problem.what();
  require(!text.empty() && text.size() < 600, "a refusal is short");
  require(std::ranges::none_of(text, [](unsigned char c) { return c < ' '; }),
          "a refusal is one line");
}

}  // namespace parser_fuzzing
