// Builds the byte strings that caches are keyed by.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

namespace ingot {

class Key {
 public:
  template <class... Parts>
  void add(const Parts&... parts) {
    (append(parts), ...);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  template <class T>
    requires std::is_scalar_v<T>
  void append(T part) {
    const auto word = [&] {
      if constexpr (std::is_pointer_v<T>) {
        return reinterpret_cast<std::uintptr_t>(part);
      } else {
        return part;
      }
    }();
    bytes_.append(reinterpret_cast<const char*>(&word), sizeof word);
  }

  /// The type has no padding.
  template <class T>
    requires std::is_aggregate_v<T> && std::is_trivially_copyable_v<T>
  void append(const T& part) {
    bytes_.append(reinterpret_cast<const char*>(&part), sizeof part);
  }

  template <class T>
  void append(const std::vector<T>& parts) {
    append(parts.size());
    for (const T& part : parts) append(part);
  }

  std::string bytes_;
};

}  // namespace ingot
