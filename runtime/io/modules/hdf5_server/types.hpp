// HDF5's types and Ingot's.
#pragma once

#include "runtime/io/modules/hdf5_server/library.hpp"

namespace ingot::io::hdf5 {

/// The type as h5py writes it, in this machine's byte order or the opposite.
Handle library_type(DType dtype, bool swapped = false);

/// How a type in a file is read.
struct Reading {
  DType dtype{};
  /// Whether the stored bytes are that type's, in some order. Otherwise libhdf5 converts them.
  bool is_plain = false;
  bool swapped = false;
  /// What to ask libhdf5 for.
  Handle type;
};

/// Throws FileProblem if no type of Ingot's holds its values.
Reading reading_of(hid_t type);

}  // namespace ingot::io::hdf5
