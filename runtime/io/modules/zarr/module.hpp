// What the Zarr module offers the rest of Ingot. These headers need none of its libraries.
#pragma once

#include "runtime/io/modules/zarr/codecs.hpp"
#include "runtime/io/modules/zarr/shard_index.hpp"

namespace ingot::zarr {

struct Module {
  decltype(&zarr::is_group) is_group;
  decltype(&zarr::parse_metadata) parse_metadata;
  decltype(&zarr::metadata_text) metadata_text;
  decltype(&zarr::locate_index) locate_index;
  decltype(&zarr::check_index) check_index;
  decltype(&zarr::locate_chunk) locate_chunk;
  decltype(&zarr::decode) decode;
  decltype(&zarr::compress) compress;
};

}  // namespace ingot::zarr
