// Names for what a save makes beside its path.
#pragma once

#include <string>

#include "runtime/io/file.hpp"

namespace ingot::io {

/// A random one. A process's number would not do, since in containers every run has the same.
std::string hidden_name();

/// Calls `make` with hidden names until one is free, and gives that. Otherwise it fails with
/// `action` and the `errno` that `make` leaves.
template <class Make>
std::string make_hidden(std::string_view action, Make make) {
  for (;;) {
    std::string name = hidden_name();
    if (make(name)) return name;
    if (errno != EEXIST) fail(action);
  }
}

}  // namespace ingot::io
