#include "runtime/io/hidden.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace ingot::io {

std::string hidden_name() {
  std::uint64_t number = 0;
  if (getentropy(&number, sizeof number) != 0) fail("choose a temporary name");
  return fmt::format(".ingot-{:016x}.tmp", number);
}

}  // namespace ingot::io
