// A temporary file without a name, for decoded chunks that are needed again and find no room.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "ingot/dtype.hpp"

namespace ingot::exec {

/// It is made on first use, in TMPDIR or /var/tmp, and takes at most half of what is free there.
class Overflow {
 public:
  Overflow() = default;
  Overflow(const Overflow&) = delete;
  Overflow& operator=(const Overflow&) = delete;
  ~Overflow();

  /// Gives the place of the bytes, or none if the file cannot take them.
  std::optional<dim_t> put(std::span<const std::byte> bytes);
  void release(dim_t place, dim_t bytes) { free_.emplace(bytes, place); }
  /// Any threads may call it at once. Throws IoError.
  void read(dim_t place, std::span<std::byte> into) const;

 private:
  void open();

  int file_ = -1;
  std::optional<dim_t> capacity_;
  dim_t end_ = 0;
  // Places by their sizes.
  std::multimap<dim_t, dim_t> free_;
};

}  // namespace ingot::exec
