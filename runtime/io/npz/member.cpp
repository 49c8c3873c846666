#include "runtime/io/npz/member.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/module.hpp"

namespace ingot::io::npz {

const Module& module() {
  static const auto* const loaded = static_cast<const Module*>(load_module("npz"));
  return *loaded;
}

std::mutex& members_mutex() {
  static auto& shared = *new ForkSafeMutex;
  return shared;
}

ReadAt stored_bytes_of(const InputFile& file, const Entry& entry) {
  return [&](dim_t offset, std::span<std::byte> into) {
    const dim_t count = std::min(std::ssize(into), entry.stored_bytes - offset);
    file.read_all_at(entry.start + offset, into.first(as_size(count)));
    return count;
  };
}

void check_crc(const Entry& entry, std::uint32_t crc) {
  if (crc == entry.crc) return;
  throw FileProblem(fmt::format(
      "it is damaged: its checksum (CRC-32) is {:08x}, and should be {:08x}", crc, entry.crc));
}

}  // namespace ingot::io::npz
