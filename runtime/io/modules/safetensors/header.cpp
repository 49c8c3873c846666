#include <nlohmann/json.hpp>

#include "runtime/io/modules/safetensors/module.hpp"
#include "runtime/io/overlaps.hpp"

namespace ingot::io::safetensors {
namespace {

using Json = nlohmann::json;

// Takes the tensors from the parser's events, so that nothing else in a header takes memory.
class Collector final : public Json::json_sax_t {
 public:
  Header header;

  bool null() override { return other(); }
  bool boolean(bool /*value*/) override { return other(); }
  bool number_integer(std::int64_t /*value*/) override { return other(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return other(); }
  bool binary(Json::binary_t& /*value*/) override { return other(); }

  bool number_unsigned(std::uint64_t value) override {
    auto* const list = depth_ == 3 ? current_list() : nullptr;
    if (list == nullptr || value > std::numeric_limits<dim_t>::max()) return other();
    if (list->value().size() == longest_list) refuse("its '" + field_ + "' is too long");
    list->value().push_back(static_cast<dim_t>(value));
    return true;
  }

  bool string(std::string& value) override {
    if (!is_in_tensor() || depth_ != 2 || field_ != "dtype") return other();
    type_ = value;
    return true;
  }

  bool key(std::string& value) override {
    if (depth_ == 1) name_ = value;
    if (depth_ == 2) field_ = value;
    return true;
  }

  bool start_object(std::size_t /*count*/) override {
    if (depth_ > 1) other();
    return descend();
  }

  bool start_array(std::size_t /*count*/) override {
    auto* const list = depth_ == 2 ? current_list() : nullptr;
    if (list == nullptr) {
      other();
    } else if (std::exchange(*list, std::vector<dim_t>())) {
      refuse("it has '" + field_ + "' twice");
    }
    return descend();
  }

  bool end_object() override {
    if (--depth_ == 1 && is_in_tensor()) add_tensor();
    return true;
  }

  bool end_array() override {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    throw FileProblem("its header is damaged: it is not valid JSON at byte " +
                      std::to_string(position));
  }

 private:
  using List = std::optional<std::vector<dim_t>>;

  static constexpr int deepest = 64;
  static constexpr std::size_t longest_list = 64;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw FileProblem(about_member(name_, cause));
  }

  bool is_in_tensor() const { return name_ != metadata_key; }

  List* current_list() {
    if (!is_in_tensor()) return nullptr;
    return field_ == "shape" ? &shape_ : field_ == "data_offsets" ? &offsets_ : nullptr;
  }

  bool descend() {
    if (++depth_ > deepest) throw FileProblem("its header is damaged: it is nested too deeply");
    return true;
  }

  // A value that is of no use, which is fine in the metadata and under an unknown key.
  bool other() {
    if (depth_ == 0) throw FileProblem("its header is damaged: it is not a JSON object");
    if (!is_in_tensor()) return true;
    if (depth_ == 1) refuse("its description is not a JSON object");
    if (field_ == "dtype") refuse("its 'dtype' is not a string");
    if (current_list() != nullptr)
      refuse("its '" + field_ + "' is not a list of whole numbers from 0 to 2^63 - 1");
    return true;
  }

  void add_tensor() {
    if (!type_) refuse("it lacks 'dtype'");
    if (!shape_) refuse("it lacks 'shape'");
    if (!offsets_ || offsets_->size() != 2) refuse("it lacks a pair of 'data_offsets'");
    if (!header.try_emplace(name_, Tensor{*type_, *shape_, offsets_->at(0), offsets_->at(1)})
             .second)
      refuse("the header has it twice");
    type_.reset();
    shape_.reset();
    offsets_.reset();
  }

  int depth_ = 0;
  std::string name_, field_;
  std::optional<std::string> type_;
  List shape_, offsets_;
};

// Empty if it overflows.
std::optional<dim_t> bytes_of(const std::vector<dim_t>& shape, DType dtype) {
  if (std::ranges::count(shape, 0) > 0) return 0;
  dim_t bytes = size_of(dtype);
  for (const dim_t extent : shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) return std::nullopt;
  }
  return bytes;
}

void check_offsets(std::string_view name, const Tensor& tensor, dim_t data_bytes) {
  const auto refuse = [&](const std::string& cause) {
    throw FileProblem(about_member(name, "its offsets " + std::to_string(tensor.begin) + " and " +
                                             std::to_string(tensor.end) + " " + cause));
  };
  if (tensor.begin > tensor.end) refuse("are in the wrong order");
  if (tensor.end > data_bytes) {
    refuse("reach past the " + std::to_string(data_bytes) +
           " bytes of data: the file is cut short or damaged");
  }
  const std::optional<DType> dtype = type_of(tensor);
  if (dtype && bytes_of(tensor.shape, *dtype) != tensor.end - tensor.begin)
    refuse("do not match the size of its type and shape");
}

Header parse(std::string_view json, dim_t data_bytes) {
  Collector collector;
  Json::sax_parse(json, &collector);
  std::vector<Claim> claims;
  for (const auto& [name, tensor] : collector.header) {
    check_offsets(name, tensor, data_bytes);
    claims.push_back({tensor.begin, tensor.end - tensor.begin, name});
  }
  refuse_overlaps(std::move(claims));
  return std::move(collector.header);
}

std::string print(const Header& header) {
  Json json = Json::object();
  for (const auto& [name, tensor] : header) {
    json[name] = {{"dtype", tensor.type},
                  {"shape", tensor.shape},
                  {"data_offsets", {tensor.begin, tensor.end}}};
  }
  return json.dump();
}

}  // namespace

extern "C" INGOT_API const Module ingot_safetensors_module{parse, print};

}  // namespace ingot::io::safetensors
