// Exchange with Eigen's dense matrices and arrays, without copying. Needs <Eigen/Core>.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <string>
#include <utility>

#include "ingot/data.hpp"
#include "ingot/error.hpp"
#include "ingot/exchange.hpp"

namespace ingot {
namespace detail {

template <class Dense>
Array borrow_eigen(const Dense& dense, std::shared_ptr<const void> owner) {
  HostView view{dense.data(), dtype_of<std::remove_const_t<typename Dense::Scalar>>};
  if constexpr (Dense::IsVectorAtCompileTime) {
    view.shape = {dense.size()};
    view.strides = {dense.innerStride()};
  } else {
    view.shape = {dense.rows(), dense.cols()};
    view.strides = {dense.rowStride(), dense.colStride()};
  }
  view.owner = std::move(owner);
  return borrow(view);
}

template <class T>
using EigenMap = Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>,
                            Eigen::Unaligned, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

}  // namespace detail

/// Borrows a matrix, map, block or transpose, which must outlive every array built on it. A vector
/// gives one axis.
template <class Derived>
  requires((Derived::Flags & Eigen::DirectAccessBit) != 0 &&
           requires(const Derived& dense) { dense.data(); })
[[nodiscard]] Array from_eigen(const Eigen::DenseBase<Derived>& dense) {
  return detail::borrow_eigen(dense.derived(), nullptr);
}

/// Takes over a temporary matrix, or copies it if it is const, as `(a + b).eval()` is.
template <class Derived>
  requires std::is_base_of_v<Eigen::PlainObjectBase<std::remove_const_t<Derived>>, Derived>
[[nodiscard]] Array from_eigen(Derived&& matrix) {
  const auto owner = std::make_shared<const Derived>(std::forward<Derived>(matrix));
  return detail::borrow_eigen(*owner, owner);
}

/// A read-only map that keeps its elements alive.
template <Element T>
class EigenView : public detail::EigenMap<T> {
 public:
  /// One axis gives a column, and none a 1 x 1 matrix.
  explicit EigenView(HostView view)
      : detail::EigenMap<T>(static_cast<const T*>(view.data), along(view.shape, 0, 1),
                            along(view.shape, 1, 1),
                            {along(view.strides, 0, 0), along(view.strides, 1, 0)}),
        owner_(std::move(view.owner)) {}

 private:
  static dim_t along(const Shape& values, dim_t axis, dim_t otherwise) {
    return axis < values.size() ? values[axis] : otherwise;
  }

  std::shared_ptr<const void> owner_;
};

/// Takes over a temporary view.
template <Element T>
[[nodiscard]] Array from_eigen(EigenView<T>&& view) {
  const auto owner = std::make_shared<const EigenView<T>>(std::move(view));
  return detail::borrow_eigen(*owner, owner);
}

/// Evaluates an array of type `T` and at most two axes, and maps it as `lend` gives it.
template <Element T>
[[nodiscard]] EigenView<T> to_eigen(const Array& a) {
  if (a.dtype() != dtype_of<T> || a.ndim() > 2) {
    throw UsageError("to_eigen: expected " + std::string(name_of(dtype_of<T>)) +
                     " with at most 2 axes, got " + std::string(name_of(a.dtype())) + " with " +
                     std::to_string(a.ndim()));
  }
  const HostView view = lend(a);
  // Eigen::Ref takes a stride of 0 to mean the usual one.
  const bool repeats = std::find(view.strides.begin(), view.strides.end(), 0) != view.strides.end();
  return EigenView<T>(repeats ? lend(copy(a)) : view);
}

}  // namespace ingot
