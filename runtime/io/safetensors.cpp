// A safetensors file is the length of a JSON header, that header, and the tensors' elements. All
// is little-endian, as is every machine that Ingot runs on.
#include <bit>

#include "jit/support/integers.hpp"
#include "jit/support/module.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/io/archive.hpp"
#include "runtime/io/elements.hpp"
#include "runtime/io/modules/safetensors/module.hpp"
#include "runtime/io/opened.hpp"
#include "runtime/io/quoted.hpp"

namespace ingot::io::safetensors {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr dim_t length_bytes = 8;
// The limit of the format's own library.
constexpr dim_t longest_header = 100'000'000;

const Module& module() {
  static const auto* const loaded = static_cast<const Module*>(load_module("safetensors"));
  return *loaded;
}

std::string read_json(const InputFile& file) {
  std::uint64_t length = 0;
  if (file.size() == 0) throw FileProblem("it is empty");
  file.read_all_at(0, std::as_writable_bytes(std::span(&length, 1)));
  if (length > as_size(std::min(longest_header, file.size() - length_bytes))) {
    throw FileProblem(
        fmt::format("it is not a safetensors file, or is cut short: its header would have {} "
                    "bytes, while the file has {} and the limit is {}",
                    length, file.size(), longest_header));
  }
  std::string json(length, '\0');
  file.read_all_at(length_bytes, std::as_writable_bytes(std::span(json)));
  return json;
}

class Reader final : public detail::ArchiveReader {
 public:
  Reader(const std::filesystem::path& path, const std::string& label)
      : ArchiveReader(label), file_(open_seekable(path)) {
    const std::string json = read_json(*file_);
    start_ = length_bytes + std::ssize(json);
    header_ = module().parse(json, file_->size() - start_);
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> all;
    for (const auto& [name, tensor] : header_) all.push_back(name);
    return all;
  }

  std::optional<Array> open(std::string_view name, const std::string& member_label) const override {
    const auto found = header_.find(name);
    if (found == header_.end()) return std::nullopt;
    const Tensor& tensor = found->second;
    const std::optional<DType> dtype = type_of(tensor);
    if (!dtype)
      throw FileProblem("it has the type " + in_quotes(tensor.type) + ", which Ingot lacks");
    const NpyHeader layout{*dtype, shape_in_file(tensor.shape)};
    return opened(file_source(file_, start_ + tensor.begin, layout, member_label), layout);
  }

 private:
  std::shared_ptr<const InputFile> file_;
  dim_t start_ = 0;
  Header header_;
};

std::string type_name(const std::string& name, DType dtype) {
  for (const auto& [spelling, type] : types) {
    if (type == dtype) return std::string(spelling);
  }
  reject("save_safetensors", "{}: the format has no {}; save its real and imaginary parts",
         in_quotes(name), dtype);
}

// The widest types come first, so that every tensor is aligned for a reader that maps the file.
Header header_for(NamedArrays arrays) {
  std::ranges::sort(arrays, {}, [](const auto& named) {
    return std::pair(-size_of(named.second.dtype()), std::string_view(named.first));
  });
  Header header;
  for (dim_t end = 0; const auto& [name, a] : arrays) {
    if (name == metadata_key) reject("save_safetensors", "the format reserves the name '{}'", name);
    const dim_t begin = std::exchange(end, end + a.size() * size_of(a.dtype()));
    const Shape shape = a.shape();
    header[name] = {type_name(name, a.dtype()), {shape.begin(), shape.end()}, begin, end};
  }
  return header;
}

std::string header_bytes(const Header& header) {
  std::string json = module().print(header);
  const dim_t length = round_up(std::ssize(json), length_bytes);
  if (length > longest_header) {
    throw FileProblem(
        fmt::format("its header would have {} bytes, and the limit is {}", length, longest_header));
  }
  json.resize(as_size(length), ' ');
  const auto digits = std::bit_cast<std::array<char, length_bytes>>(length);
  return std::string(digits.begin(), digits.end()) + json;
}

void write(Output& output, const Header& header, const NamedArrays& arrays) {
  const std::string start = header_bytes(header);
  std::vector<std::pair<dim_t, Array>> places;
  for (const auto& [name, a] : arrays) places.emplace_back(header.at(name).begin, a);
  // In the file's order, which a pipe needs.
  std::ranges::sort(places, {}, &std::pair<dim_t, Array>::first);
  if (output.leads()) {
    dim_t end = 0;
    for (const auto& [name, tensor] : header) end = std::max(end, tensor.end);
    output.set_size(std::ssize(start) + end);
    output.write(0, start);
  }
  output.share();
  for (const auto& [begin, a] : places) output.write(std::ssize(start) + begin, a);
}

}  // namespace
}  // namespace ingot::io::safetensors

ingot::Archive ingot::functions::open_safetensors(const std::filesystem::path& path) {
  return io::naming_file("open_safetensors", path, [&](const std::string& label) {
    return Archive(std::make_shared<io::safetensors::Reader>(path, label));
  });
}

void ingot::functions::save_safetensors(const std::filesystem::path& path,
                                        const NamedArrays& arrays, const RunOptions& run) {
  const io::safetensors::Header header = io::safetensors::header_for(arrays);
  io::save_archive("save_safetensors", path, arrays, {}, run,
                   [&](io::Output& output) { io::safetensors::write(output, header, arrays); });
}
