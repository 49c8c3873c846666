// The names of element types, and the spellings of their fill values.
#pragma once

#include "runtime/io/modules/zarr/json.hpp"
#include "runtime/io/modules/zarr/metadata.hpp"

namespace ingot::zarr {

/// As version 3 spells it.
std::string type_name(DType dtype);

/// Sets the type and the fill value, and in version 2 the byte order. Dates and durations are i64.
void read_type(const Json& document, int version, Metadata& metadata);

}  // namespace ingot::zarr
