#include "runtime/primitives/sort.hpp"

#include <algorithm>

#include "jit/ir/arithmetic.hpp"
#include "jit/kernel/derived.hpp"
#include "jit/kernel/sort_keys.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {
namespace {

using Fields = jit::Ordering::Fields;

// The `Recipe::operation` of a sort.
struct Direction {
  bool descending;
};

constexpr std::array<Direction, 2> directions{{{false}, {true}}};

// The most that a device takes for each element of a line that it sorts: two keys and two indices.
dim_t scratch_per_element(const jit::Kernel& kernel) {
  return 2 * (std::max<dim_t>(size_of(kernel.ordering.dtype), 4) + 8);
}

ir::Value widened(ir::Value stored) {
  const ir::Value bits = is_real(stored.type()) ? to_bits(stored) : stored;
  return bits.type() == ir::Type::i64 ? bits : convert(bits, ir::Type::i64);
}

// The same selection among records, whose two words are its inputs.
jit::Kernel among_records(const jit::Kernel& kernel) {
  const auto [fields, dtype, descending] = kernel.ordering;
  ir::Builder b;
  const ir::Value bits = b.param(ir::Type::i64), position = b.param(ir::Type::i64);
  const ir::Value stored = size_of(dtype) == 8 ? bits : convert(bits, ir::Type::i32);
  return {.pattern = kernel.pattern,
          .body = b.finish({jit::sort_key(stored, dtype, descending), bits, position}),
          .inputs = {ir::Storage::i64, ir::Storage::i64},
          .outputs = kernel.outputs,
          .ordering = kernel.ordering};
}

// Its first operand has the elements, and the second, if there is one, what is put in their order.
class Ordered : public Primitive {
 public:
  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const graph::Value& value = function[id];
    Application application{value.recipe.operation, value.dtype};
    for (const std::size_t operand : value.operands)
      application.operands.push_back(lowering.trace(operand));
    lowering.formula.applications.push_back(std::move(application));
  }

  ir::Values emit(Expansion& expansion, std::span<const Application> applications) const override {
    const Application& sort = applications[0];
    const DType dtype = expansion.dtype(sort.operands[0]);
    const bool descending = static_cast<const Direction*>(sort.operation)->descending;
    const ir::Value element = expansion.encoded(sort.operands[0]);
    expansion.kernel.outputs = {math::storage_of(sort.dtype)};
    expansion.kernel.ordering = {fields_, dtype, descending};
    ir::Values feeds{jit::sort_key(element, dtype, descending)};
    if (merge == Merge::best) feeds.push_back(widened(element));
    feeds.push_back(expansion.encoded(sort.operands.back()));
    return feeds;
  }

 protected:
  constexpr Ordered(const Traits& traits, Fields fields) : Primitive(traits), fields_(fields) {}
  ~Ordered() = default;

 private:
  Fields fields_;
};

class Sort final : public Ordered {
 public:
  constexpr Sort(std::string_view called, Fields fields)
      : Ordered({.name = called,
                 .reason = "the result of a sort",
                 .pattern = jit::Pattern::sort,
                 .dependence = Dependence::whole_inner,
                 .merge = Merge::concatenate,
                 .remedy = "A sort needs whole lines in memory, which top_k does not, nor a "
                           "quantile of long lines at a few levels"},
                fields) {}

  Splitting splitting(const jit::Kernel& kernel, const jit::Geometry& geometry) const override {
    return {.least_tile = volume(geometry.inner), .scratch_bytes = scratch_per_element(kernel)};
  }

  // A reader that asks for a part of one line is likely to ask for the rest, so that line is kept.
  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    const Box whole = needed(kernel.geometry, box);
    if (kernel.runs_once || box == whole || whole.leading(kernel.kept).volume() > 1)
      return Primitive::run(kernel, box, writes);
    auto& known = kernel.known_summaries;
    if (known.empty() || known.front().first != whole) {
      known.clear();
      BufferViews line = allocate_over(kernel.backend(), kernel.whole->outputs, whole);
      Primitive::run(kernel, whole, line);
      known.emplace_front(whole, std::move(line));
    }
    kernel.launch({derived(kernel.whole, jit::copying), box, known.front().second + writes});
  }
};

class Best final : public Ordered {
 public:
  constexpr Best()
      : Ordered({.name = "top_k",
                 .reason = "the result of top_k",
                 .pattern = jit::Pattern::sort,
                 .dependence = Dependence::whole_inner,
                 .merge = Merge::best,
                 .resizes_inner = true},
                Fields::any) {}

  graph::Strided layout(const graph::Value& value, const Shape& domain) const override {
    graph::Strided result = graph::Strided::whole(value.shape);
    result.shape = domain;
    result.strides[-1] = record_words;
    return result;
  }

  dim_t output_length(const graph::Value& value) const override {
    return value.shape[-1] / record_words;
  }

  Splitting splitting(const jit::Kernel& kernel, const jit::Geometry& geometry) const override {
    const dim_t k = geometry.output_end, leaf = std::max<dim_t>(2 * k, 1024);
    // Three times k records, and the scratch to merge twice k.
    const dim_t carried = k * (3 * record_words * 8 + 2 * scratch_per_element(kernel));
    return {.inner_leaf = leaf,
            .least_tile = leaf,
            .scratch_bytes = scratch_per_element(kernel),
            .carried_bytes = volume(geometry.inner) > leaf ? carried : 0};
  }

  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    find_best(kernel, needed(kernel.geometry, box), writes[0]);
  }
};

constexpr Sort the_sort("sort", Fields::element);
constexpr Sort the_argsort("argsort", Fields::position);
constexpr Sort the_sort_by_keys("sort by keys", Fields::any);
constexpr Best the_best;

Array make(const Primitive& primitive, const Shape& shape, DType dtype, bool descending,
           std::span<const Array> operands) {
  const graph::Recipe recipe{&primitive, &directions[descending ? 1 : 0], 1U << (shape.size() - 1),
                             graph::Kind::primitive};
  return graph::make({primitive.name, recipe, shape, dtype}, operands);
}

// Writes the best records of one tile, and counts those of a line.
dim_t select_in(TiledKernel& kernel, const Box& tile, const BufferViews& inputs, BufferView best) {
  const dim_t count = std::min(kernel.geometry.output_end, tile.count[kernel.kept]);
  best = records_after(std::move(best), -tile.first[kernel.kept]);
  kernel.launch({kernel.whole, tile, inputs + BufferViews{best}, 1, {0, count - 1}});
  return count;
}

}  // namespace

Array sorted(const Array& a, bool descending) {
  return make(the_sort, a.shape(), a.dtype(), descending, std::span(&a, 1));
}

Array sorted_positions(const Array& a, const Array& positions, bool descending) {
  return make(the_argsort, a.shape(), i64, descending, std::array{a, positions});
}

Array sorted_by(const Array& keys, const Array& values) {
  return make(the_sort_by_keys, keys.shape(), values.dtype(), false, std::array{keys, values});
}

Array best_records(const Array& a, const Array& positions, dim_t k, bool descending) {
  Shape shape = a.shape();
  shape[-1] = k * record_words;
  return make(the_best, shape, i64, descending, std::array{a, positions});
}

BufferView allocate_records(TiledKernel& kernel, const Box& lines, dim_t count) {
  BufferView records{
      kernel.backend().allocate(count * lines.volume() * record_words * size_of(i64)),
      packed(lines)};
  records.walk.strides.push_back(lines.volume());
  records.walk.offset *= record_words;
  for (dim_t& stride : records.walk.strides) stride *= record_words;
  return records;
}

BufferView records_after(BufferView records, dim_t count) {
  records.walk.offset += count * records.walk.strides.back();
  return records;
}

void merge_best(TiledKernel& kernel, const Box& lines, const BufferView& records, dim_t count,
                const BufferView& best) {
  BufferView positions = records;
  ++positions.walk.offset;
  kernel.launch({derived(kernel.whole, among_records),
                 lines.with({0, count - 1}),
                 {records, positions, best},
                 1,
                 {0, std::min(kernel.geometry.output_end, count) - 1}});
}

void find_best(TiledKernel& kernel, const Box& box, const BufferView& best) {
  const std::size_t inner = kernel.kept;
  const auto axis = kernel.split_axis(box);
  if (!axis) {
    return kernel.load(box, [&](const Box& tile, const BufferViews& inputs) {
      select_in(kernel, tile, inputs, best);
    });
  }
  if (*axis < inner)
    return kernel.in_halves(box, *axis, [&](const Box& half) { find_best(kernel, half, best); });
  // The tiles of a line come in order. Each puts its records after the best so far, and both merge.
  const dim_t k = kernel.geometry.output_end;
  const BufferView both = allocate_records(kernel, box.leading(inner), 2 * k);
  const BufferView merged = allocate_records(kernel, box.leading(inner), k);
  kernel.each_tile(box, [&](const Box& tile, const BufferViews& inputs) {
    const Box lines = tile.leading(inner);
    const dim_t known = std::min(k, tile.first[inner] - box.first[inner]);
    const dim_t count = known + select_in(kernel, tile, inputs, records_after(both, known));
    if (tile.along(inner).high == box.along(inner).high)
      return merge_best(kernel, lines, both, count, best);
    merge_best(kernel, lines, both, count, merged);
    BufferViews words{merged, both};
    for (BufferView& view : words) view.walk.strides.push_back(1);
    kernel.launch({derived(kernel.whole, jit::copying),
                   lines.with({0, std::min(k, count) - 1}).with({0, record_words - 1}), words});
  });
}

}  // namespace ingot::primitives
