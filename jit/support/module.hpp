// Loads the parts of Ingot that bring heavy libraries with them.
#pragma once

#include <string>
#include <string_view>

namespace ingot {

/// `ingot/<name>.so` beside the library.
std::string module_path(std::string_view name);

/// Opens that file, for good, and returns its one exported symbol,
/// `ingot_<name>_module`. Throws `ResourceError` with the loader's reason.
void* load_module(std::string_view name);

}  // namespace ingot
