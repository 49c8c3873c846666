// Fuzzes the parser of .npy headers. An input is a file, or if it starts with a brace the
// dictionary alone, so that its mutations need not keep a length field right.
#include "runtime/io/npy_header.hpp"

#include <algorithm>
#include <optional>

#include "test/fuzz/parsers/harness.hpp"

namespace parser_fuzzing {
namespace {

namespace ig = ingot;
using ig::dim_t;
using ig::io::NpyHeader;

constexpr std::size_t version_at = 6;
constexpr std::size_t length_at = 8;

struct Reading {
  NpyHeader header;
  std::size_t bytes;
};

// Any other exception leaves the target, which libFuzzer counts as a crash.
std::optional<Reading> read_header(std::string_view bytes) {
  static const std::string path = scratch_folder() + "/input.npy";
  write_file(path, bytes);
  ig::io::InputFile file(path);
  try {
    const NpyHeader header = read_npy_header(file);
    return Reading{header, static_cast<std::size_t>(file.position())};
  } catch (const ig::io::FileProblem& problem) {
    const std::string_view text = problem.what();
    require(!text.empty() && text.size() < 500, "a refusal is short");
    require(std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }),
            "a refusal is one printable line");
    return std::nullopt;
  }
}

std::size_t dictionary_start(char version) { return length_at + (version == 1 ? 2 : 4); }

std::string framed(std::string_view dictionary, char version) {
  std::string bytes = std::string("\x93NUMPY") + version + '\0';
  for (std::size_t length = dictionary.size(); bytes.size() < dictionary_start(version);
       length /= 256) {
    bytes += static_cast<char>(length % 256);
  }
  return bytes.append(dictionary);
}

bool same(const std::optional<Reading>& got, const NpyHeader& wanted) {
  return got && got->header.dtype == wanted.dtype && got->header.shape == wanted.shape &&
         got->header.fortran_order == wanted.fortran_order && got->header.swapped == wanted.swapped;
}

void require_said_by(std::string_view dictionary, const NpyHeader& header) {
  const auto says = [&](std::string_view word) {
    return dictionary.find(word) != std::string_view::npos;
  };
  require(says(header.fortran_order ? "True" : "False"), "the order is the file's");
  require(says(std::to_string(size_of(header.dtype))) || says("?"), "the type is the file's");
  require(header.dtype != ig::bf16, "NumPy has the type");
  dim_t room = dim_t{1} << 59;
  for (const dim_t extent : header.shape) {
    require(extent >= 0 && says(std::to_string(extent)), "each extent is the file's");
    room /= std::max<dim_t>(extent, 1);
  }
  require(room > 0, "the shape is within the limit");
}

}  // namespace

std::vector<std::string> seeds() {
  const ig::Shape deepest = std::vector<dim_t>(ig::max_rank, 2);
  std::vector<std::string> all{R"({"shape": (3L, 4L), "fortran_order": True, "descr": ">f8"})",
                               "{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (), }",
                               "PK\3\4"};
  for (const ig::DType dtype : {ig::boolean, ig::i8, ig::u16, ig::i64, ig::f16, ig::f32}) {
    for (const ig::Shape& shape : {{}, {0, 7}, {dim_t{1} << 59}, deepest}) {
      const std::string file = ig::io::npy_header_bytes(dtype, shape);
      const std::string dictionary = file.substr(dictionary_start(1));
      all.insert(all.end(), {file, dictionary, framed(dictionary, 3)});
    }
  }
  return all;
}

void examine(std::string_view input) {
  const std::string file = input.starts_with('{') ? framed(input, 2) : std::string(input);
  const std::optional<Reading> reading = read_header(file);
  if (!reading) return;
  const auto& [header, bytes] = *reading;
  const char version = file[version_at];
  const std::string dictionary = file.substr(0, bytes).substr(dictionary_start(version));
  require(file.starts_with(framed(dictionary, version)), "it reads the stated length");
  require(dictionary.size() <= 65535, "the header is within the limit");
  require_said_by(dictionary, header);
  require(same(read_header(framed(dictionary, version == 1 ? 3 : 1)), header),
          "neither the version nor the elements change the meaning");
  require(!read_header(file.substr(0, bytes - 1)), "a header that is cut short is refused");

  const std::string written = ig::io::npy_header_bytes(header.dtype, header.shape);
  require(written.size() % 64 == 0 && written.ends_with('\n'), "a written header is padded");
  require(same(read_header(written), {header.dtype, header.shape}), "it survives a round trip");
}

}  // namespace parser_fuzzing
