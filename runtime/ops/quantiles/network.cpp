// Selection among a few elements, without a branch. Lanes are lines, so windows of an image are
// read where they lie.
#include <bit>

#include "ingot/operators.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/support/integers.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/ops/quantiles/keys.hpp"
#include "runtime/ops/quantiles/selection.hpp"

namespace ingot::quantiles {
namespace {

using graph::Emission;

constexpr graph::Operation lesser{.name = "lesser_key",
                                  .emit = [](const Emission& e) { return min(e[0], e[1]); },
                                  .nan_bits = graph::NanBits::moves};
constexpr graph::Operation greater{.name = "greater_key",
                                   .emit = [](const Emission& e) { return max(e[0], e[1]); },
                                   .nan_bits = graph::NanBits::moves};

// Leaves the lesser key on the low wire.
struct Comparator {
  std::size_t low;
  std::size_t high;
};

// Batcher's merge exchange, which sorts any number of wires.
std::vector<Comparator> sorting_network(std::size_t wires) {
  std::vector<Comparator> network;
  const std::size_t top = std::bit_ceil(wires) / 2;
  for (std::size_t bit = top; bit > 0; bit /= 2) {
    const auto add_layer = [&](std::size_t distance, std::size_t side) {
      for (std::size_t low = 0; low + distance < wires; ++low) {
        if ((low & bit) == side) network.push_back({low, low + distance});
      }
    };
    add_layer(bit, 0);
    for (std::size_t reach = top; reach > bit; reach /= 2) add_layer(reach - bit, bit);
  }
  return network;
}

// Joins `leaf` of each of first ... last in a balanced tree, since a deep graph would be cut.
template <class Leaf, class Join>
Array fold(dim_t first, dim_t last, const Leaf& leaf, const Join& join) {
  if (first == last) return leaf(as_size(first));
  const dim_t middle = (first + last) / 2;
  const Array left = fold(first, middle, leaf, join);
  return join(left, fold(middle + 1, last, leaf, join), middle);
}

// The element at this place of every line.
Array across(const Array& a, std::uint32_t axes, dim_t place) {
  const graph::Strided whole = graph::Strided::whole(a.shape());
  graph::Strided view;
  for (dim_t axis = 0; axis < a.ndim(); ++axis) {
    if (graph::has_axis(axes, axis)) {
      view.offset += place % whole.shape[axis] * whole.strides[axis];
      place /= whole.shape[axis];
    } else {
      view.add_axis(whole.shape[axis], whole.strides[axis]);
    }
  }
  return nodes::view(a, view);
}

class Network final : public Selection {
 public:
  Network(const Lines& lines, Ranks wanted) : wanted_(wanted) {
    for (dim_t place = 0; place < lines.length; ++place) {
      Sample& input = inputs_.emplace_back(across(lines.values, lines.axes, place));
      if (lines.mask) input.mask = across(*lines.mask, lines.axes, place);
    }
  }

  Shape shape() const override { return inputs_[0].values.shape(); }

  Array numbers() const override {
    const auto one = [&](std::size_t i) { return inputs_[i].numbers().astype(i32); };
    const auto both = [](const Array& a, const Array& b, dim_t) { return a + b; };
    return fold(0, std::ssize(inputs_) - 1, one, both).astype(i64);
  }

  Array has_nan() const override {
    const auto one = [&](std::size_t i) { return inputs_[i].nans(); };
    const auto either = [](const Array& a, const Array& b, dim_t) { return a | b; };
    return fold(0, std::ssize(inputs_) - 1, one, either);
  }

  std::vector<Array> keys_at(const std::vector<Array>& ranks) override {
    const std::vector<Array> wires = sorted_wires();
    const auto wire = [&](std::size_t i) { return wires[i]; };
    std::vector<Array> keys;
    for (const Array& wide : ranks) {
      const Array rank = wide.astype(i32);
      const auto choose = [&](const Array& a, const Array& b, dim_t last_of_a) {
        return where(rank <= last_of_a, a, b);
      };
      keys.push_back(fold(wanted_.first, wanted_.last, wire, choose));
    }
    return keys;
  }

 private:
  // What leads to no wanted wire dies with its handle.
  std::vector<Array> sorted_wires() const {
    std::vector<Array> wires;
    wires.reserve(inputs_.size());
    for (const Sample& input : inputs_) wires.push_back(keys_of(input.values, input.mask));
    for (const auto [low, high] : sorting_network(wires.size())) {
      const std::array pair{wires[low], wires[high]};
      wires[low] = nodes::elementwise(lesser, pair[0].dtype(), pair);
      wires[high] = nodes::elementwise(greater, pair[0].dtype(), pair);
    }
    return wires;
  }

  std::vector<Sample> inputs_;
  Ranks wanted_;
};

}  // namespace

std::unique_ptr<Selection> by_network(const Lines& lines, Ranks wanted) {
  return std::make_unique<Network>(lines, wanted);
}

}  // namespace ingot::quantiles
