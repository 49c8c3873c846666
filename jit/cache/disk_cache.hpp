// A folder of checksummed entries that any number of a user's processes share.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ingot/dtype.hpp"

namespace ingot::cache {

/// 32 hexadecimal digits that stand for `bytes`.
std::string digest(std::string_view bytes);
/// Of a file's contents, or of nothing if it cannot be read.
std::string digest_of_file(const std::string& path);

/// Entries hold code that will be run, so the folder and its files are used only if they belong to
/// this user and nobody else may write to them. Every failure is a miss. Takes no lock.
class DiskCache {
 public:
  static constexpr dim_t default_capacity = dim_t{32} << 20;

  explicit DiskCache(std::string folder, dim_t capacity = default_capacity)
      : folder_(std::move(folder)), capacity_(capacity) {}

  std::optional<std::string> find(std::string_view key) const;
  /// Makes the folder if need be, and drops the least recently used entries to stay in capacity.
  void store(std::string_view key, std::string_view value) const;

 private:
  std::string folder_;
  dim_t capacity_;
};

}  // namespace ingot::cache
