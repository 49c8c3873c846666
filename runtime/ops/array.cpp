// The handle itself: copies, moves, and the link by which a slice finds its parent.
#include "ingot/array.hpp"

#include "runtime/graph/node.hpp"
#include "runtime/ops/arguments.hpp"

namespace ingot {
namespace detail {

/// Shared by a variable and its slices, and outlives whichever goes first.
struct Anchor {
  std::atomic<Array*> variable;
  std::atomic<dim_t> references{1};

  static void release(Anchor* anchor) {
    if (--anchor->references == 0) delete anchor;
  }
};

Target::Target(Array& variable)
    : anchor_(Internals::anchor(variable)), shape_(graph::node_of(variable).shape) {
  // Threads that only mean to read may slice one variable at once.
  if (anchor_ == nullptr) {
    auto fresh = std::make_unique<Anchor>(&variable);
    if (Internals::anchor(variable).compare_exchange_strong(anchor_, fresh.get()))
      anchor_ = fresh.release();
  }
  ++anchor_->references;
}

Target::Target(const Target& other) noexcept : anchor_(other.anchor_), shape_(other.shape_) {
  ++anchor_->references;
}

Target::~Target() { Anchor::release(anchor_); }

Array& Target::variable() const {
  Array* const variable = anchor_->variable;
  if (variable == nullptr) reject("assignment", "the sliced array no longer exists");
  if (graph::node_of(*variable).shape != shape_) {
    reject("assignment", "the array had shape {} when it was sliced, and now has {}", shape_,
           variable->shape());
  }
  return *variable;
}

}  // namespace detail

using graph::node_of;

constexpr auto handle = graph::Node::Holder::handle;

Array::Array(const Array& other) noexcept : node_(other.node_) {
  if (node_ != nullptr) node_->retain(handle);
}

Array::Array(Array&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}

Array& Array::operator=(const Array& other) & noexcept {
  if (this != &other) *this = Array(other);
  return *this;
}

Array& Array::operator=(Array&& other) & noexcept {
  graph::Node::release(std::exchange(node_, std::exchange(other.node_, nullptr)), handle);
  return *this;
}

Array::~Array() {
  if (detail::Anchor* const anchor = anchor_.load(std::memory_order_acquire)) {
    anchor->variable = nullptr;
    detail::Anchor::release(anchor);
  }
  graph::Node::release(node_, handle);
}

Shape Array::shape() const { return node_of(*this).shape; }
DType Array::dtype() const { return node_of(*this).dtype; }
Device Array::device() const { return node_of(*this).device; }
dim_t Array::ndim() const { return node_of(*this).shape.size(); }
dim_t Array::size() const { return node_of(*this).size; }

dim_t Array::dim(dim_t axis) const {
  return node_of(*this).shape[ops::checked_axis("dim", axis, ndim())];
}

}  // namespace ingot
