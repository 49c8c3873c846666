#include "runtime/io/modules/hdf5_server/new_file.hpp"

#include "runtime/io/modules/hdf5/module.hpp"
#include "runtime/io/modules/hdf5_server/dataset.hpp"
#include "runtime/io/modules/hdf5_server/driver.hpp"

namespace ingot::io::hdf5 {
namespace {

Handle creation_of(const Dataset& dataset) {
  Handle creation = H5Pcreate(H5P_DATASET_CREATE);
  checked(H5Pset_obj_track_times(creation, false));
  if (dataset.layout == Layout::contiguous) {
    checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    return creation;
  }
  const std::vector<hsize_t> chunk = as_sizes(dataset.chunk);
  checked(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
  checked(H5Pset_shuffle(creation));
  checked(H5Pset_deflate(creation, deflate_level));
  return creation;
}

}  // namespace

NewFile::NewFile(int descriptor) : file_(create_file(descriptor)) {}

dim_t NewFile::add_dataset(const std::string& name, const Dataset& dataset) {
  const Handle link = H5Pcreate(H5P_LINK_CREATE);
  checked(H5Pset_create_intermediate_group(link, 1));
  checked(H5Pset_char_encoding(link, H5T_CSET_UTF8));
  const std::vector<hsize_t> extents = as_sizes(dataset.extents);
  const Handle space = H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr);
  const Handle made = H5Dcreate2(file_, name.c_str(), library_type(dataset.dtype), space, link,
                                 creation_of(dataset), H5P_DEFAULT);
  datasets_[name] = dataset;
  return static_cast<dim_t>(H5Dget_offset(made));
}

void NewFile::add_chunk(const std::string& name, dim_t number, std::string_view bytes) {
  if (std::exchange(current_name_, name) != name)
    current_ = H5Dopen2(file_, name.c_str(), H5P_DEFAULT);
  const std::vector<hsize_t> corner = corner_of(datasets_.at(name), number);
  checked(H5Dwrite_chunk(current_, H5P_DEFAULT, 0, corner.data(), bytes.size(), bytes.data()));
}

void NewFile::finish() {
  if (!current_name_.empty()) checked(H5Dclose(current_.release()));
  checked(H5Fclose(file_.release()));
}

}  // namespace ingot::io::hdf5
