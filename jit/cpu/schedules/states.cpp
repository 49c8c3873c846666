#include "jit/cpu/schedules/states.hpp"

#include <cstring>

#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

template <class Word>
void copy_words(std::byte* to, dim_t stride, const std::byte* from, dim_t from_stride,
                dim_t count) {
  constexpr dim_t unit = sizeof(Word);
  for (dim_t i = 0; i < count; ++i) {
    std::memcpy(to + i * stride * unit, from + i * from_stride * unit, unit);
  }
}

using Quad [[gnu::vector_size(16)]] = std::uint32_t;

// A 4 x 4 tile of 32-bit words; the pitches are in bytes.
void transpose_tile(std::byte* to, dim_t pitch, const std::byte* from, dim_t from_pitch) {
  const auto row = [&](dim_t i) {
    Quad quad;
    std::memcpy(&quad, from + i * from_pitch, sizeof quad);
    return quad;
  };
  const auto low = [](Quad a, Quad b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
  const auto high = [](Quad a, Quad b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
  const auto put = [&](dim_t i, Quad quad) { std::memcpy(to + i * pitch, &quad, sizeof quad); };
  const Quad even_low = low(row(0), row(2));
  const Quad odd_low = low(row(1), row(3));
  const Quad even_high = high(row(0), row(2));
  const Quad odd_high = high(row(1), row(3));
  put(0, low(even_low, odd_low));
  put(1, high(even_low, odd_low));
  put(2, low(even_high, odd_high));
  put(3, high(even_high, odd_high));
}

}  // namespace

// The extra line keeps the fields of one state out of one cache set.
States::States(const Fields& fields, dim_t capacity)
    : fields_(&fields),
      pitch_(round_up(capacity * 8, 64) + 64),
      scratch_(pitch_ * std::ssize(fields)) {}

void States::copy(dim_t index, dim_t stride, const States& from, dim_t from_index,
                  dim_t from_stride, dim_t count) {
  for (std::size_t i = 0; i < fields_->size(); ++i) {
    const auto copier = unit(i) == 4 ? copy_words<std::uint32_t> : copy_words<std::uint64_t>;
    copier(at(i, index), stride, from.at(i, from_index), from_stride, count);
  }
}

void States::transpose_lanes(const States& from, dim_t items) {
  constexpr dim_t lanes = jit::block_lanes;
  for (std::size_t i = 0; i < fields_->size(); ++i) {
    dim_t item = 0;
    for (; unit(i) == 4 && item + 4 <= items; item += 4) {
      for (dim_t lane = 0; lane < lanes; lane += 4) {
        transpose_tile(at(i, lane * items + item), items * 4, from.at(i, item * lanes + lane),
                       lanes * 4);
      }
    }
    const auto copier = unit(i) == 4 ? copy_words<std::uint32_t> : copy_words<std::uint64_t>;
    for (; item < items; ++item) copier(at(i, item), items, from.at(i, item * lanes), 1, lanes);
  }
}

GridSweep::GridSweep(std::string_view role, const ir::Program& function, const Fields& fields,
                     int outputs) {
  SweepBuilder builder;
  for (int i = 0; i < 2 + outputs; ++i) builder.add(fields, std::nullopt);
  const std::size_t inputs = 2 * fields.size();
  builder.write_all(static_cast<int>(inputs), builder.call(function, builder.read_all(0, inputs)));
  sweep_ = builder.build(role);
}

void GridSweep::run(const Run& run, std::initializer_list<Grid> grids, dim_t count,
                    dim_t items) const {
  const bool lanes_are_items = items >= count;
  Invocation call(sweep_, run);
  for (const Grid& grid : grids) {
    grid.states.bind(call, grid.origin,
                     lanes_are_items ? Strides{grid.stride, grid.item_stride}
                                     : Strides{grid.item_stride, grid.stride});
  }
  call.run(lanes_are_items ? count : items, lanes_are_items ? items : count);
}

}  // namespace ingot::cpu
