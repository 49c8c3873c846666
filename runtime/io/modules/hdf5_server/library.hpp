// libhdf5's handles and errors.
#pragma once

#include <hdf5.h>

#include <string>
#include <utility>
#include <vector>

#include "runtime/io/file.hpp"

namespace ingot::io::hdf5 {

/// The innermost error of the last call.
struct LibraryError {
  hid_t kind = H5I_INVALID_HID;
  std::string text;
};
LibraryError last_error();

/// Throws a FileProblem with that error.
[[noreturn]] void fail_in_library();

/// Gives a call's result, unless that is negative.
template <class Result>
Result checked(Result result) {
  if (result < 0) fail_in_library();
  return result;
}

/// Owns a file, a dataset, a type or any other object.
class Handle {
 public:
  Handle() = default;
  Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

inline std::vector<hsize_t> as_sizes(const std::vector<dim_t>& extents) {
  return {extents.begin(), extents.end()};
}

}  // namespace ingot::io::hdf5
