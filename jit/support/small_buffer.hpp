// An array whose length is set once, kept on the stack when it is short.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>

namespace ingot {

/// Elements are default-initialised, so numbers start with no value.
template <class T, std::size_t N>
class SmallBuffer {
 public:
  explicit SmallBuffer(std::size_t size) : size_(size) {
    data_ = size > N ? std::allocator<T>().allocate(size) : reinterpret_cast<T*>(local_.data());
    std::uninitialized_default_construct_n(data_, size);
  }
  SmallBuffer(const SmallBuffer& other) : SmallBuffer(other.size_) {
    std::copy_n(other.data_, size_, data_);
  }
  SmallBuffer& operator=(const SmallBuffer&) = delete;
  ~SmallBuffer() {
    std::destroy_n(data_, size_);
    if (size_ > N) std::allocator<T>().deallocate(data_, size_);
  }

  std::size_t size() const { return size_; }
  T* data() { return data_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }
  std::span<const T> span() const { return {data_, size_}; }

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the elements may well be pointers.
  alignas(T) std::array<std::byte, N * sizeof(T)> local_;
  std::size_t size_;
  T* data_;
};

}  // namespace ingot
