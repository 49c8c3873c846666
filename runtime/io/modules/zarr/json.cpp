#include "runtime/io/modules/zarr/json.hpp"

#include <algorithm>

#include "ingot/shape.hpp"

namespace ingot::zarr {
namespace {

constexpr std::size_t most_kept_bytes = 64 << 10;
constexpr dim_t deepest = 32;
constexpr std::size_t most_shown = 60;

// A string with its quotes, a run of letters with any minus before it, or one character.
std::string_view first_token(std::string_view text) {
  std::size_t length = 1;
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  if (text[0] == '"') {
    while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2U : 1U;
    ++length;
  } else if (text[0] == '-' || is_letter(text[0])) {
    while (length < text.size() && is_letter(text[length])) ++length;
  }
  return text.substr(0, length);
}

// Users' attributes may be long, deep and not quite JSON, so the parser never sees them.
std::string without_attributes(std::string_view text) {
  std::string kept;
  std::string_view key;
  dim_t depth = 0;
  bool is_skipping = false;
  for (std::string_view token; !text.empty(); text.remove_prefix(token.size())) {
    token = first_token(text);
    const char first = token[0];
    if (depth == 1 && (first == ',' || first == '}')) is_skipping = false;
    if (first == '{' || first == '[') ++depth;
    if (first == '}' || first == ']') --depth;
    if (is_skipping) continue;
    if (depth > deepest) refuse("it nests more than {} levels deep", deepest);
    const bool is_bare = token == "NaN" || token == "Infinity" || token == "-Infinity";
    kept += is_bare ? fmt::format("\"{}\"", token) : token.substr(0, most_kept_bytes + 1);
    if (kept.size() > most_kept_bytes)
      refuse("it has more than {} bytes beside its attributes", most_kept_bytes);
    if (first == '"') key = token;
    is_skipping = depth == 1 && first == ':' &&
                  (key == R"("attributes")" || key == R"("consolidated_metadata")");
    if (is_skipping) kept += "null";
  }
  return kept;
}

}  // namespace

Json parse_object(std::string_view text) {
  // The parser would take a zero byte for the end.
  Json value = text.find('\0') == std::string_view::npos
                   ? Json::parse(without_attributes(text), nullptr, false)
                   : Json(Json::value_t::discarded);
  if (value.is_discarded()) refuse("it is damaged: it is not JSON");
  if (!value.is_object()) refuse("expected a JSON object, got {}", shown(value));
  return value;
}

std::string shown(const Json& value) {
  const std::string text = value.dump(-1, ' ', true, Json::error_handler_t::replace);
  return text.size() <= most_shown ? text : text.substr(0, most_shown) + "...";
}

const Json& field(const Json& object, const char* key) {
  static const auto* const none = new Json;
  const auto found = object.find(key);
  return found != object.end() ? *found : *none;
}

const Json& required(const Json& object, const char* key) {
  const Json& value = field(object, key);
  if (value.is_null()) refuse("it lacks \"{}\"", key);
  return value;
}

std::vector<dim_t> counts_in(const Json& object, const char* key) {
  const Json& list = required(object, key);
  const auto is_count = [](const Json& each) {
    return each.is_number_unsigned() && std::in_range<dim_t>(each.get<std::uint64_t>());
  };
  if (!list.is_array() || !std::ranges::all_of(list, is_count))
    refuse("expected a list of integers from 0 on for \"{}\", got {}", key, shown(list));
  if (std::ssize(list) > max_rank)
    refuse("its \"{}\" has {} axes, and Ingot takes up to {}", key, list.size(), max_rank);
  return list.get<std::vector<dim_t>>();
}

}  // namespace ingot::zarr
