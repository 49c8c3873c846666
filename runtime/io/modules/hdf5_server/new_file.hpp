// A file that is being saved.
#pragma once

#include <map>

#include "runtime/io/hdf5/messages.hpp"
#include "runtime/io/modules/hdf5_server/library.hpp"

namespace ingot::io::hdf5 {

class NewFile {
 public:
  explicit NewFile(int descriptor);

  /// Gives the offset at which the library writes a contiguous dataset's elements.
  dim_t add_dataset(const std::string& name, const Dataset& dataset);
  /// It has been shuffled and deflated.
  void add_chunk(const std::string& name, dim_t number, std::string_view bytes);
  /// Writes all that libhdf5 still holds.
  void finish();

 private:
  Handle file_;
  std::map<std::string, Dataset> datasets_;
  /// The one that chunks go to now.
  std::string current_name_;
  Handle current_;
};

}  // namespace ingot::io::hdf5
