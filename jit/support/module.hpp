// Loads the parts of Ingot that bring heavy libraries with them.
#pragma once

#include <string_view>

namespace ingot {

/// Opens `ingot/<name>.so` beside the library, for good, and returns its one exported symbol,
/// `ingot_<name>_module`. Throws `ResourceError` with the loader's reason.
void* load_module(std::string_view name);

}  // namespace ingot
