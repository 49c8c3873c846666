// One dataset of a file that is read.
#pragma once

#include "runtime/io/hdf5/messages.hpp"
#include "runtime/io/modules/hdf5_server/types.hpp"

namespace ingot::io::hdf5 {

/// The position of a chunk's first element.
std::vector<hsize_t> corner_of(const Dataset& dataset, dim_t number);

class OpenDataset {
 public:
  /// Throws FileProblem if it cannot be read, or its elements are in other files.
  explicit OpenDataset(Handle dataset);

  const Dataset& description() const { return description_; }
  /// As many of these as there are.
  std::vector<ChunkPlace> locate(dim_t first, dim_t count) const;
  /// A chunk's elements, with zeros past the edge.
  std::string convert(dim_t number) const;
  /// None or one.
  std::vector<Dataset> attribute(const std::string& key) const;

 private:
  void check_stored_size() const;
  void describe_chunks(hid_t creation);
  void describe_contiguous();
  ChunkPlace place_of(const std::vector<hsize_t>& corner) const;

  Handle dataset_;
  Reading reading_;
  Dataset description_;
  /// Whether chunks that reach past the edge went through no filter.
  bool has_raw_edges_ = false;
};

}  // namespace ingot::io::hdf5
