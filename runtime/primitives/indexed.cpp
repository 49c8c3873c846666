#include "runtime/primitives/indexed.hpp"

#include <algorithm>
#include <numeric>

#include "jit/kernel/derived.hpp"
#include "jit/math/long_accumulator.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {
namespace {

// Applies the primitive to (index, value) pairs, with the indices kept below `length`.
void lower_pairs(Lowering& lowering, DType dtype, std::span<const std::size_t> pairs,
                 dim_t length) {
  Application application{nullptr, dtype};
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    application.operands.push_back(lowering.clamped(lowering.trace(pairs[i]), length));
    application.operands.push_back(lowering.trace(pairs[i + 1]));
  }
  lowering.formula.applications.push_back(std::move(application));
}

class Scatter final : public Primitive {
 public:
  constexpr Scatter()
      : Primitive({.name = "put",
                   .reason = "the result of an assignment",
                   .pattern = jit::Pattern::scatter,
                   .dependence = Dependence::data,
                   .aliasing = Aliasing::indexed}) {}

  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const graph::Value& value = function[id];
    lower_pairs(lowering, value.dtype, std::span(value.operands).subspan(1), value.size);
  }

  // In order, so that the last duplicate wins. A device takes scratch to find that one.
  Splitting splitting(const jit::Kernel&, const jit::Geometry&) const override {
    return {.in_order = true, .scratch_bytes = 40};
  }
};

// Its result has a row for each slot.
class Totals : public Primitive {
 public:
  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const graph::Value& value = function[id];
    lower_pairs(lowering, value.dtype, value.operands, output_length(value));
  }

  dim_t output_length(const graph::Value& value) const override { return value.shape[0]; }

  ir::Values emit(Expansion& expansion, std::span<const Application> applications) const override {
    ir::Values feeds;
    for (const Application& each : applications) {
      std::ranges::copy(expansion.values(each.operands), std::back_inserter(feeds));
      expansion.kernel.outputs.push_back(math::storage_of(each.dtype));
    }
    return feeds;
  }

 protected:
  constexpr Totals(Merge merging, bool shares)
      : Primitive({.name = "bins",
                   .reason = "its layout depends on the data",
                   .pattern = jit::Pattern::bins,
                   .dependence = Dependence::data,
                   .merge = merging,
                   .shares_pass = shares}) {}
  ~Totals() = default;
};

class Bins final : public Totals {
 public:
  constexpr Bins(Merge merging, bool shares) : Totals(merging, shares) {}

  std::string_view name_of(const void* /*operation*/) const override {
    return merge == Merge::greatest ? "greatest in bins" : name;
  }

  ir::Values emit(Expansion& expansion, std::span<const Application> applications) const override {
    expansion.kernel.keeps_greatest = merge == Merge::greatest;
    return Totals::emit(expansion, applications);
  }

  Splitting splitting(const jit::Kernel& kernel, const jit::Geometry& geometry) const override {
    const std::vector<dim_t> words = words_per_slot(kernel);
    return {.partial_bytes =
                geometry.output_end * std::reduce(words.begin(), words.end()) * size_of(i64)};
  }

  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    const Range slots{0, kernel.geometry.output_end - 1};
    const std::vector<dim_t> words = words_per_slot(*kernel.whole);
    bool is_first = true;
    kernel.each_tile(box, [&](const Box& tile, const BufferViews& inputs) {
      if (std::exchange(is_first, false))
        return kernel.launch({kernel.whole, tile, inputs + writes, 0, slots});
      BufferViews more;
      for (const dim_t each : words)
        more.push_back({kernel.backend().allocate(slots.count() * each * size_of(i64))});
      kernel.launch({kernel.whole, tile, inputs + more, 0, slots});
      for (std::size_t i = 0; i < words.size(); ++i) {
        const BufferView total{writes[i].memory, {writes[i].walk.offset, {1}}};
        kernel.launch({derived(kernel.whole, jit::adding),
                       Box{}.with({0, slots.count() * words[i] - 1}),
                       {total, {more[i].memory, Affine{0, {1}}}, total}});
      }
    });
  }
};

class RoundedSums final : public Totals {
 public:
  constexpr RoundedSums() : Totals(Merge::none, false) {}

  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    Totals::lower(lowering, function, id);
    lowering.formula.applications.back().word = lowering.word_of(id);
  }

  // Rounded sums cannot be merged, so there is one tile.
  Splitting splitting(const jit::Kernel&, const jit::Geometry& geometry) const override {
    return {.least_tile = volume(geometry.kept)};
  }

  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    kernel.load(box, [&](const Box& all, const BufferViews& inputs) {
      kernel.launch({kernel.whole, all, inputs + writes, 0, {0, kernel.geometry.output_end - 1}});
    });
  }
};

constexpr Scatter the_scatter;
constexpr Bins the_bins(Merge::add, true);
constexpr Bins the_lone_bins(Merge::add, false);
constexpr Bins the_greatest_keys(Merge::greatest, true);
constexpr RoundedSums the_rounded_sums;

Array make(const Primitive& primitive, const Shape& shape, DType dtype,
           std::span<const Array> operands, std::uint64_t word = 0) {
  return graph::make({primitive.name,
                      {.primitive = &primitive, .kind = graph::Kind::primitive},
                      shape,
                      dtype,
                      word},
                     operands);
}

}  // namespace

Array scatter(const Array& base, const Array& at, const Array& values) {
  if (at.size() == 0) return base;
  return make(the_scatter, base.shape(), base.dtype(), std::array{base, at, values});
}

Array bins(dim_t length, std::span<const Array> pairs, bool shares_pass) {
  Shape shape{length};
  if (is_floating(pairs[1].dtype())) shape.push_back(math::digit_range(pairs[1].dtype()).limbs);
  if (pairs[0].size() == 0) return graph::constant(0, shape, i64, pairs[0].device());
  return make(shares_pass && pairs.size() == 2 ? the_bins : the_lone_bins, shape, i64, pairs);
}

Array greatest_keys(dim_t length, const Array& slots, const Array& keys) {
  if (slots.size() == 0) return graph::constant(0, {length}, i64, slots.device());
  return make(the_greatest_keys, {length}, i64, std::array{slots, keys});
}

Array rounded_sums(dim_t length, const Array& slots, const Array& terms, dim_t most_bytes) {
  return make(the_rounded_sums, {length}, f64, std::array{slots, terms},
              static_cast<std::uint64_t>(most_bytes));
}

bool has_rounded_sums(const graph::Function& function) {
  return std::ranges::any_of(function, [](const graph::Value& value) {
    return value.recipe.primitive == &the_rounded_sums ||
           (value.body != nullptr && has_rounded_sums(value.body->function));
  });
}

}  // namespace ingot::primitives
