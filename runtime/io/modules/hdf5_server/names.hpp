// Finding the datasets of a file. netCDF-4's are named as its variables are.
#pragma once

#include <optional>

#include "runtime/io/modules/hdf5_server/library.hpp"

namespace ingot::io::hdf5 {

/// Sorted. Links that leave the file and damaged objects are among them, since they may be
/// datasets.
std::vector<std::string> list_datasets(hid_t file);

/// Empty if there is no dataset of that name. Throws FileProblem for a link to another file.
std::optional<Handle> open_dataset(hid_t file, const std::string& name);

}  // namespace ingot::io::hdf5
