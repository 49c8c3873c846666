// The module that reads and writes the JSON at the start of a safetensors file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot::io::safetensors {

struct Tensor {
  /// As the file spells it.
  std::string type;
  std::vector<dim_t> shape;
  /// Its bytes, counted from the header's end.
  dim_t begin = 0;
  dim_t end = 0;

  bool operator==(const Tensor&) const = default;
};

using Header = std::map<std::string, Tensor, std::less<>>;

/// The one key of a header that is no tensor.
inline constexpr std::string_view metadata_key = "__metadata__";

inline constexpr std::pair<std::string_view, DType> types[] = {
    {"BOOL", boolean}, {"I8", i8},   {"I16", i16}, {"I32", i32}, {"I64", i64},
    {"U8", u8},        {"U16", u16}, {"U32", u32}, {"U64", u64}, {"F16", f16},
    {"BF16", bf16},    {"F32", f32}, {"F64", f64}, {"C64", c64}};

inline std::optional<DType> type_of(const Tensor& tensor) {
  for (const auto& [name, dtype] : types) {
    if (name == tensor.type) return dtype;
  }
  return std::nullopt;
}

struct Module {
  /// Throws FileProblem unless the tensors lie apart within `data_bytes`, and each of a known type
  /// has the bytes of its shape.
  Header (*parse)(std::string_view json, dim_t data_bytes);
  std::string (*print)(const Header& header);
};

}  // namespace ingot::io::safetensors
