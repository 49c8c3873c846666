// The module's entry point.
#include "runtime/io/modules/zarr/module.hpp"

#include "ingot/export.hpp"

namespace zarr = ingot::zarr;

extern "C" INGOT_API const zarr::Module ingot_zarr_module{
    zarr::is_group,    zarr::parse_metadata, zarr::metadata_text, zarr::locate_index,
    zarr::check_index, zarr::locate_chunk,   zarr::decode,        zarr::compress};
