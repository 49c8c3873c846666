// A vector that allocates nothing while it is short.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

namespace ingot {

/// As `std::vector`, with room for N elements inside. So moving it invalidates pointers to them.
template <class T, std::size_t N>
class SmallVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  // NOLINTNEXTLINE(modernize-use-equals-default): then `{}` would zero the room inside.
  SmallVector() noexcept {}
  explicit SmallVector(std::size_t count, const T& value = T()) : SmallVector() {
    resize(count, value);
  }
  template <std::forward_iterator Iterator>
  SmallVector(Iterator first, Iterator last) : SmallVector() {
    fill(first, last);
  }
  SmallVector(std::initializer_list<T> values) : SmallVector(values.begin(), values.end()) {}
  SmallVector(const std::vector<T>& values) : SmallVector(values.begin(), values.end()) {}
  SmallVector(const SmallVector& other) : SmallVector() { fill(other.begin(), other.end()); }
  SmallVector(SmallVector&& other) noexcept : SmallVector() { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      fill(other.begin(), other.end());
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      clear();
      take(other);
    }
    return *this;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void reserve(std::size_t capacity) {
    if (capacity > capacity_) grow(capacity);
  }
  void clear() { shorten(0); }
  void pop_back() { shorten(size_ - 1); }
  void push_back(const T& value) { emplace_back(value); }
  void push_back(T&& value) { emplace_back(std::move(value)); }

  template <class... Arguments>
  T& emplace_back(Arguments&&... arguments) {
    if (size_ == capacity_) [[unlikely]] {
      T value(std::forward<Arguments>(arguments)...);  // they may lie in the old elements
      grow(2 * capacity_);
      std::construct_at(end(), std::move(value));
    } else {
      std::construct_at(end(), std::forward<Arguments>(arguments)...);
    }
    return data_[size_++];
  }

  void resize(std::size_t count, T value = T()) {
    if (count <= size_) return shorten(count);
    reserve(count);
    while (size_ + 1 < count) emplace_back(value);
    emplace_back(std::move(value));
  }
  void assign(std::size_t count, T value) {
    clear();
    resize(count, std::move(value));
  }

  T* insert(const T* place, T value) {
    const auto index = place - data_;
    emplace_back(std::move(value));
    return std::rotate(data_ + index, end() - 1, end()) - 1;
  }
  T* erase(const T* place) {
    T* const gap = data_ + (place - data_);
    std::move(gap + 1, end(), gap);
    pop_back();
    return gap;
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (!(a[i] == b[i])) return false;
    }
    return true;
  }

 private:
  bool is_inside() const { return capacity_ == N; }

  // This and `take` start from no elements. It is a loop, since a few elements are copied before
  // `memmove` is even reached.
  template <class Iterator>
  void fill(Iterator first, Iterator last) {
    const auto count = static_cast<std::size_t>(std::distance(first, last));
    reserve(count);
    for (T* to = data_; first != last; ++first) std::construct_at(to++, *first);
    size_ = count;
  }

  void take(SmallVector& other) noexcept {
    if (!other.is_inside()) {
      release();
      data_ = std::exchange(other.data_, reinterpret_cast<T*>(other.inside_.data()));
      capacity_ = std::exchange(other.capacity_, N);
      size_ = std::exchange(other.size_, 0);
      return;
    }
    fill(std::move_iterator(other.begin()), std::move_iterator(other.end()));
    other.clear();
  }

  void shorten(std::size_t count) {
    std::destroy(data_ + count, end());
    size_ = count;
  }

  void release() {
    std::destroy(begin(), end());
    if (!is_inside()) std::allocator<T>().deallocate(data_, capacity_);
  }

  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* const larger = std::allocator<T>().allocate(capacity);
    std::uninitialized_move(begin(), end(), larger);
    release();
    data_ = larger;
    capacity_ = capacity;
  }

  // NOLINTNEXTLINE(bugprone-sizeof-expression): the elements may well be pointers.
  alignas(T) std::array<std::byte, N * sizeof(T)> inside_;
  T* data_ = reinterpret_cast<T*>(inside_.data());
  std::size_t size_ = 0;
  std::size_t capacity_ = N;
};

}  // namespace ingot
