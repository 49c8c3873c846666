#include "runtime/io/modules/hdf5_server/library.hpp"

#include <algorithm>

#include "runtime/io/modules/hdf5_server/driver.hpp"

namespace ingot::io::hdf5 {

LibraryError last_error() {
  LibraryError error;
  const auto take_first = [](unsigned /*depth*/, const H5E_error2_t* entry, void* into) {
    *static_cast<LibraryError*>(into) = {entry->min_num, entry->desc != nullptr ? entry->desc : ""};
    return H5_ITER_STOP;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, &error);
  return error;
}

void fail_in_library() {
  if (std::string failure = take_system_failure(); !failure.empty()) throw FileProblem(failure);
  constexpr std::size_t longest = 200;
  auto [kind, text] = last_error();
  if (kind == H5E_NOTHDF5) throw FileProblem("it is not an HDF5 file: it has no signature");
  text.resize(std::min(text.size(), longest));
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~'; }, '?');
  const std::string version = std::to_string(H5_VERS_MAJOR) + "." + std::to_string(H5_VERS_MINOR);
  if (kind == H5E_TRUNCATED) throw FileProblem("it is cut short (" + text + ")");
  throw FileProblem("it is damaged, or too new for libhdf5 " + version + ", which says: " + text);
}

}  // namespace ingot::io::hdf5
