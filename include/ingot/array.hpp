// The array handle, and the temporaries that slicing it gives.
#pragma once

#include <atomic>
#include <concepts>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "ingot/device.hpp"
#include "ingot/dtype.hpp"
#include "ingot/index.hpp"
#include "ingot/scalar.hpp"
#include "ingot/shape.hpp"

namespace ingot {

class Masked;
class Operand;
class Slice;
class Subscript;

namespace graph {
class Node;
struct Strided;
}  // namespace graph
namespace detail {
struct Anchor;
class Choice;
struct Internals;
}  // namespace detail

// Braced arguments cannot be deduced, so slicing takes a fixed list with defaults.
#define INGOT_SIXTEEN(T, D)                                                                        \
  const T &i0, const T &i1 D, const T &i2 D, const T &i3 D, const T &i4 D, const T &i5 D,          \
      const T &i6 D, const T &i7 D, const T &i8_ D, const T &i9 D, const T &i10 D, const T &i11 D, \
      const T &i12 D, const T &i13 D, const T &i14 D, const T &i15 D
#define INGOT_INDICES(D) INGOT_SIXTEEN(Index, D)
#define INGOT_SUBSCRIPTS(D) INGOT_SIXTEEN(std::type_identity_t<S>, D)
#define INGOT_ALL_SIXTEEN {i0, i1, i2, i3, i4, i5, i6, i7, i8_, i9, i10, i11, i12, i13, i14, i15}

#define INGOT_COMPOUND_OPERATORS(X) X(+) X(-) X(*) X(/) X(%) X(&) X(|) X(^) X(<<) X(>>)

/// An n-dimensional value: an expression that is computed when its elements are needed. Copies are
/// cheap, and never see later writes. Any threads may read one array at once.
class INGOT_API Array {
 public:
  /// An empty f32 array of shape (0), which is also what a move leaves behind.
  Array() noexcept = default;
  /// Copies and moves pass on the expression, and never touch elements.
  Array(const Array& other) noexcept;
  Array(Array&& other) noexcept;
  Array& operator=(const Array& other) & noexcept;
  Array& operator=(Array&& other) & noexcept;
  ~Array();

  /// The extents, the type of the elements, and where they are computed. None evaluates.
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] Device device() const;
  /// The number of axes.
  [[nodiscard]] dim_t ndim() const;
  /// The number of elements.
  [[nodiscard]] dim_t size() const;
  /// The extent of an axis; negative ones count from the end.
  [[nodiscard]] dim_t dim(dim_t axis) const;

  /// The same values in another type: rounded once, wrapped between integers, and truncated and
  /// saturated from floating point to integers. Complex numbers become only each other, or
  /// booleans.
  [[nodiscard]] Array astype(DType dtype) const;
  /// The same values on another device.
  [[nodiscard]] Array to(Device device) const;

  /// The only element, converted as `astype` does.
  template <Element T>
  T item() const {
    T value{};
    read("item", dtype_of<T>, &value, 1);
    return value;
  }

  /// Every element in row-major order, converted as `astype` does.
  template <Element T>
  std::vector<T> to_vector() const {
    require_host_memory(dtype_of<T>);
    std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values(
        static_cast<std::size_t>(size()));
    read("to_vector", dtype_of<T>, values.data(), size());
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  /// Evaluates straight into `out`, which must have `size()` elements, converting as `astype` does.
  template <Element T, std::size_t N>
  void copy_to(std::span<T, N> out) const {
    read("copy_to", dtype_of<T>, out.data(), static_cast<dim_t>(out.size()));
  }

  /// Lets a container become the span, as in `a.copy_to<float>(values)`.
  template <Element T>
  void copy_to(std::span<T> out) const {
    copy_to<T, std::dynamic_extent>(out);
  }

  /// A view. On a variable it can also be assigned to: `a(0, {1, -1}) = x`.
  [[nodiscard]] Slice operator()(INGOT_INDICES(= detail::absent)) &;
  [[nodiscard]] Array operator()(INGOT_INDICES(= detail::absent)) const&;
  /// The same for indices whose number is known only at run time.
  [[nodiscard]] Slice slice(std::span<const Index> indices) &;
  [[nodiscard]] Array slice(std::span<const Index> indices) const&;

  /// With integer or boolean arrays among the indices, the elements that NumPy would choose, as in
  /// `a(rows, columns)`. In an assignment the last duplicate wins. This evaluates those arrays, to
  /// check them. As templates, these are called only if the ones above cannot be.
  template <class S = Subscript>
  [[nodiscard]] Slice operator()(INGOT_SUBSCRIPTS(= detail::absent)) &;
  template <class S = Subscript>
  [[nodiscard]] Array operator()(INGOT_SUBSCRIPTS(= detail::absent)) const& {
    return at(std::initializer_list<S> INGOT_ALL_SIXTEEN);
  }
  /// The same for subscripts whose number is known only at run time.
  [[nodiscard]] Slice at(std::span<const Subscript> subscripts) &;
  [[nodiscard]] Array at(std::span<const Subscript> subscripts) const&;

  /// The elements where a boolean array is true, or the rows that an integer array names. On a
  /// variable, `a(mask) = x` is a fused select.
  template <std::derived_from<Array> Mask>
  [[nodiscard]] Masked operator()(const Mask& mask) &;
  template <std::derived_from<Array> Mask>
  [[nodiscard]] Array operator()(const Mask& mask) const& {
    return masked(mask);
  }

  /// Compound assignment keeps the shape and type, and refuses a result of a higher kind.
#define INGOT_DECLARE(op) Array& operator op##=(const Operand & x)&;
  INGOT_COMPOUND_OPERATORS(INGOT_DECLARE)
#undef INGOT_DECLARE

  /// Common mistakes. The compiler shows the line, and so its advice.
  void operator=(const Operand&) && = delete;  // this write is lost: index once, as in a(i, j) = x
  template <detail::Number T>
  void operator=(T) & = delete;           // to fill an array, write a(ig::ellipsis) = x
  void operator[](dim_t) const = delete;  // write a(i), or a(i).item<double>() for a number

 private:
  friend struct detail::Internals;
  friend class Masked;

  void read(const char* operation, DType dtype, void* out, dim_t count) const;
  void require_host_memory(DType dtype) const;
  Array masked(const Array& mask) const;

  graph::Node* node_ = nullptr;
  std::atomic<detail::Anchor*> anchor_ = nullptr;
};

/// An `Index`, or an array of integers or booleans.
class Subscript {
 public:
  /// Implicit, so that any of these can be passed as it is.
  Subscript() = default;
  template <std::convertible_to<Index> T>
  Subscript(const T& index) : index_(index) {}
  template <detail::Integer T = dim_t>
  Subscript(Position start, Position stop, T step = 1) : index_(start, stop, step) {}
  template <std::convertible_to<Array> T>
  Subscript(const T& array) : array_(array) {}

  /// The array, or without one, the index.
  [[nodiscard]] const std::optional<Array>& array() const { return array_; }
  [[nodiscard]] const Index& index() const { return index_; }

 private:
  Index index_;
  std::optional<Array> array_;
};

namespace detail {

/// Refers to an Array variable, and knows whether it still exists.
class INGOT_API Target {
 public:
  explicit Target(Array& variable);
  Target(const Target& other) noexcept;
  Target& operator=(const Target&) = delete;
  ~Target();

  /// Throws UsageError if the variable is gone or has changed shape.
  Array& variable() const;

 private:
  Anchor* anchor_;
  Shape shape_;
};

}  // namespace detail

/// A view that writes to its parent when assigned to as an unnamed temporary.
class INGOT_API Slice : public Array {
 public:
  /// A copy has a name, and so can only be read.
  Slice(const Slice&) = default;
  ~Slice() = default;

  /// Writes x, broadcast and converted as `astype` does. It sees the parent's old contents.
  void operator=(const Operand& x) &&;
  void operator=(const Slice& x) &&;
#define INGOT_DECLARE(op) void operator op##=(const Operand& x)&&;
  INGOT_COMPOUND_OPERATORS(INGOT_DECLARE)
#undef INGOT_DECLARE
  /// A write to a named slice would be lost.
#define INGOT_DECLARE(op) \
  void operator op##=(const Operand&) const& = delete;  // a named slice is a copy: write a(i) += x
  INGOT_COMPOUND_OPERATORS(INGOT_DECLARE)               // a named slice is a copy: write a(i) += x
#undef INGOT_DECLARE
  void operator=(const Operand&) const& = delete;  // a named slice is a copy: write a(i) = x

  /// A view of a view is read-only, since a write to it would be lost.
  [[nodiscard]] Array operator()(INGOT_INDICES(= detail::absent)) const;
  [[nodiscard]] Array slice(std::span<const Index> indices) const { return Array::slice(indices); }
  template <class S = Subscript>
  [[nodiscard]] Array operator()(INGOT_SUBSCRIPTS(= detail::absent)) const {
    return at(std::initializer_list<S> INGOT_ALL_SIXTEEN);
  }
  [[nodiscard]] Array at(std::span<const Subscript> subscripts) const {
    return Array::at(subscripts);
  }
  template <std::derived_from<Array> Mask>
  [[nodiscard]] Array operator()(const Mask& mask) const {
    return Array::operator()(mask);
  }

 private:
  friend class Array;
  Slice(Array& parent, const graph::Strided& region);
  Slice(Array& parent, std::shared_ptr<const detail::Choice> choice);

  detail::Target parent_;
  // The positions of the parent that it stands for: those that arrays chose, or else a region.
  std::shared_ptr<const detail::Choice> choice_;
  Shape extents_;
  Shape strides_;
  dim_t offset_ = 0;
};

/// `a(mask)`: reads as the chosen elements, and writes as `a = where(mask, x, a)`. With integers
/// for a mask, it is `a(mask, ellipsis)`.
class INGOT_API Masked {
 public:
  /// A copy has a name, and so can only be read.
  Masked(const Masked&) = default;
  ~Masked() = default;

  /// The chosen elements in row-major order. This evaluates the mask, to count them.
  operator Array() const { return value_.masked(mask_); }
  /// The parent's type.
  [[nodiscard]] DType dtype() const { return value_.dtype(); }
  /// As for the array of the chosen elements. Each call evaluates the mask.
  [[nodiscard]] Shape shape() const { return Array(*this).shape(); }
  [[nodiscard]] dim_t size() const { return Array(*this).size(); }
  [[nodiscard]] Array astype(DType dtype) const { return Array(*this).astype(dtype); }
  template <Element T>
  T item() const {
    return Array(*this).item<T>();
  }
  template <Element T>
  std::vector<T> to_vector() const {
    return Array(*this).to_vector<T>();
  }

  /// x broadcasts to the parent's shape. If it cannot, or was computed from what a mask of this
  /// size chose, as in `a(m) = 2 * a(m)`, it has a value for each chosen element instead.
  void operator=(const Operand& x) &&;
  void operator=(const Masked& x) &&;
#define INGOT_DECLARE(op) void operator op##=(const Operand& x)&&;
  INGOT_COMPOUND_OPERATORS(INGOT_DECLARE)
#undef INGOT_DECLARE
  /// A write to a named selection would be lost.
#define INGOT_DECLARE(op) \
  void operator op##=(const Operand&) const& = delete;  // a named a(m) is a copy: write a(m) += x
  INGOT_COMPOUND_OPERATORS(INGOT_DECLARE)               // a named a(m) is a copy: write a(m) += x
#undef INGOT_DECLARE
  void operator=(const Operand&) const& = delete;  // a named a(m) is a copy: write a(m) = x

 private:
  friend class Array;
  Masked(Array& parent, const Array& mask);
  Array right_side(const Operand& x) const;

  detail::Target parent_;
  Array value_;
  Array mask_;
};

/// Defined here, where their results are complete.
template <class S>
Slice Array::operator()(INGOT_SUBSCRIPTS()) & {
  return at(std::initializer_list<S> INGOT_ALL_SIXTEEN);
}
template <std::derived_from<Array> Mask>
Masked Array::operator()(const Mask& mask) & {
  return Masked(*this, mask);
}

/// An argument that may be an array or a C++ number. A number is weak: it takes the array's type
/// unless it is of a higher kind. Only for parameters, since it may refer to its source.
class Operand {
 public:
  /// Implicit, so that any of these can be passed as it is.
  Operand(const Array& array) : array_(&array) {}
  Operand(const Masked& masked) : masked_(&masked) {}
  Operand(Scalar scalar) : scalar_(scalar) {}
  template <detail::Number T>
  Operand(T number) : scalar_(number) {}

 private:
  friend struct detail::Internals;
  friend class Masked;

  const Array* array_ = nullptr;
  const Masked* masked_ = nullptr;
  Scalar scalar_ = 0;
};

/// Prints the values as NumPy would, computing only those it shows.
INGOT_API std::ostream& operator<<(std::ostream& out, const Array& a);

}  // namespace ingot
