// JSON as Python writes it, and typed access whose failures are io::FileProblem.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "runtime/io/file.hpp"

namespace ingot::zarr {

using Json = nlohmann::json;

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw io::FileProblem(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// The object in the text, with null for its attributes and consolidated metadata. A bare NaN or
/// Infinity becomes a string.
Json parse_object(std::string_view text);

/// The start of the value's text, in ASCII.
std::string shown(const Json& value);

/// Null if the value is no object, or lacks the key.
const Json& field(const Json& object, const char* key);
const Json& required(const Json& object, const char* key);

/// A list of integers from 0 on, with no more of them than an array has axes.
std::vector<dim_t> counts_in(const Json& object, const char* key);

}  // namespace ingot::zarr
