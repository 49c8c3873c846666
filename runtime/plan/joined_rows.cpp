#include "runtime/plan/joined_rows.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "jit/kernel/row_steps.hpp"
#include "jit/support/integers.hpp"

namespace ingot::plan {
namespace {

using jit::Pattern;

// A row's feeds wait in a work-group's local memory, and what its steps make in the registers.
constexpr dim_t longest_row = 8192;
constexpr dim_t most_feed_bytes = 32 << 10;
constexpr dim_t most_value_bytes = 64 << 10;
// Longer steps do not wait on memory, and their source is written out for each element.
constexpr double most_work = 512;

// An operand's way through a buffer: along the rows' axes, and then along a row.
struct Place {
  BufferRef at;
  std::optional<ir::Storage> storage;
  std::vector<dim_t> strides;

  bool is(const Place& other) const {
    return at.buffer == other.at.buffer && at.offset == other.at.offset &&
           storage == other.storage && strides == other.strides;
  }
};

// The *pitch* of an axis is the number of positions from one of its steps to the next.
class Joiner {
 public:
  Joiner(std::span<const Step> steps, const jit::Geometry& reduction)
      : steps_(steps),
        length_(volume(reduction.inner)),
        rows_(volume(reduction.kept)),
        pitches_{1, length_, rows_ * length_} {}

  std::optional<Dispatch> run() {
    if (length_ < 2 || length_ > longest_row) return std::nullopt;
    for (const Step& step : steps_) {
      if (!add_axes(step.dispatches[0])) return std::nullopt;
    }
    if (!axes_nest()) return std::nullopt;
    for (const Step& step : steps_) {
      if (!add_step(step)) return std::nullopt;
    }
    if (!fits()) return std::nullopt;
    return finish();
  }

 private:
  bool is_per_element(const Dispatch& dispatch) const { return elements_of(dispatch) > rows_; }

  // Calls `visit(axis, pitch)` from the innermost axis outwards.
  template <class Visit>
  void each_axis(const Dispatch& dispatch, Visit visit) const {
    dim_t pitch = is_per_element(dispatch) ? 1 : length_;
    for (const jit::Axes* axes : {&dispatch.geometry.inner, &dispatch.geometry.kept}) {
      for (std::size_t i = axes->size(); i-- > 0; pitch *= (*axes)[i].extent)
        visit((*axes)[i], pitch);
    }
  }

  bool add_axes(const Dispatch& dispatch) {
    const bool reduces = dispatch.kernel->pattern == Pattern::reduce;
    const dim_t elements = elements_of(dispatch);
    if (reduces ? volume(dispatch.geometry.inner) != length_ || elements != rows_ * length_
                : dispatch.kernel->pattern != Pattern::map ||
                      (elements != rows_ && elements != rows_ * length_))
      return false;
    each_axis(dispatch, [&](const jit::Axis&, dim_t pitch) { pitches_.insert(pitch); });
    return true;
  }

  // Whether a row is one axis, and every step's axes are made of whole common ones.
  bool axes_nest() const {
    const auto straddle = [](dim_t inner, dim_t outer) { return outer % inner != 0; };
    return *std::next(pitches_.begin()) == length_ &&
           std::ranges::adjacent_find(pitches_, straddle) == pitches_.end();
  }

  Place place_of(const Dispatch& dispatch, std::size_t operand) const {
    Place place{dispatch.operands[operand], storage_of(*dispatch.kernel, operand)};
    const bool is_output = operand >= dispatch.kernel->first_output();
    for (auto common = std::next(pitches_.rbegin()); common != pitches_.rend(); ++common) {
      dim_t& stride = place.strides.emplace_back(0);
      each_axis(dispatch, [&](const jit::Axis& axis, dim_t pitch) {
        if (*common >= pitch && *common < pitch * axis.extent && !(is_output && *common == 1))
          stride = axis.strides[operand] * (*common / pitch);
      });
    }
    return place;
  }

  // Neighbouring work-items read neighbours along a row, which must not be the far direction.
  static bool lies_along_rows(const Place& place) {
    const dim_t along = std::abs(place.strides.back());
    return !place.storage || std::ranges::none_of(place.strides, [&](dim_t stride) {
      return stride != 0 && std::abs(stride) < along;
    });
  }

  bool add_step(const Step& step) {
    const Dispatch& dispatch = step.dispatches[0];
    const jit::Kernel& kernel = *dispatch.kernel;
    if (std::ranges::any_of(dispatch.tables, [&](std::size_t t) { return value_in_.contains(t); }))
      return false;
    jit::RowStep& joined = joined_.steps.emplace_back(
        renumbered(kernel, static_cast<int>(scalars_.size()), static_cast<int>(tables_.size())),
        is_per_element(dispatch));
    scalars_.insert(scalars_.end(), dispatch.scalars.begin(), dispatch.scalars.end());
    tables_.insert(tables_.end(), dispatch.tables.begin(), dispatch.tables.end());
    for (std::size_t i = 0; i < kernel.operands(); ++i) {
      const Place place = place_of(dispatch, i);
      if (!lies_along_rows(place)) return false;
      jit::RowOperand& operand = joined.operands.emplace_back();
      if (i >= kernel.first_store()) {
        operand.value = add_value(step, place, joined.is_per_element && i < kernel.first_output());
      } else if (place.at.buffer && value_in_.contains(*place.at.buffer)) {
        operand.value = value_in_.at(*place.at.buffer);
        if (!place.is(made_[*operand.value])) return false;
      } else {
        operand.operand = add_input(place);
      }
    }
    return true;
  }

  std::size_t add_input(const Place& place) {
    const auto known = std::ranges::find_if(inputs_, [&](const Place& p) { return p.is(place); });
    const auto number = as_size(known - inputs_.begin());
    if (known == inputs_.end()) inputs_.push_back(place);
    return number;
  }

  std::size_t add_value(const Step& step, const Place& place, bool is_per_element) {
    const Output& output = *std::ranges::find(step.outputs, place.at.buffer, &Output::buffer);
    if (output.residence != Residence::row_tile) written_.push_back(made_.size());
    value_in_[output.buffer] = made_.size();
    joined_.values.push_back({place.storage.value(), is_per_element});
    made_.push_back(place);
    return made_.size() - 1;
  }

  bool fits() const {
    double work = 0;
    dim_t feed_bytes = 0, value_bytes = 0;
    for (const jit::RowStep& step : joined_.steps) {
      work += step.is_per_element ? work_per_element(step.kernel) : 0;
      dim_t bytes = 0;
      for (const ir::Type type : feed_types(step.kernel)) bytes += bit_width(type) / 8;
      feed_bytes = std::max(feed_bytes, bytes);
    }
    for (const jit::RowValue& value : joined_.values)
      value_bytes += value.is_per_element ? bit_width(loaded_type(value.storage)) / 8 : 0;
    return work <= most_work && feed_bytes * length_ <= most_feed_bytes &&
           value_bytes * length_ <= most_value_bytes;
  }

  Dispatch finish() {
    const auto kernel = std::make_shared<jit::Kernel>();
    kernel->pattern = Pattern::rows;
    kernel->scalars = static_cast<int>(scalars_.size());
    kernel->tables = static_cast<int>(tables_.size());
    std::vector<Place> places = inputs_;
    for (const Place& input : inputs_) kernel->inputs.push_back(input.storage);
    std::ranges::stable_partition(
        written_, [&](std::size_t value) { return joined_.values[value].is_per_element; });
    for (const std::size_t value : written_) {
      const auto [storage, is_per_element] = joined_.values[value];
      (is_per_element ? kernel->stores : kernel->outputs).push_back(storage);
      for (jit::RowStep& step : joined_.steps) {
        for (jit::RowOperand& operand :
             std::span(step.operands).subspan(step.kernel.first_store())) {
          if (operand.value == value) operand.operand = places.size();
        }
      }
      places.push_back(made_[value]);
    }
    kernel->row_steps = std::make_shared<const jit::RowSteps>(std::move(joined_));
    Dispatch dispatch{.primitive = steps_[0].primitive,
                      .kernel = kernel,
                      .geometry = geometry_of(places),
                      .tables = tables_,
                      .scalars = scalars_};
    for (const Place& place : places) dispatch.operands.push_back(place.at);
    return dispatch;
  }

  jit::Geometry geometry_of(const std::vector<Place>& places) const {
    const std::vector<dim_t> pitches(pitches_.rbegin(), pitches_.rend());
    jit::Geometry geometry;
    for (std::size_t i = 1; i < pitches.size(); ++i) {
      jit::Axis axis{pitches[i - 1] / pitches[i]};
      for (const Place& place : places) axis.strides.push_back(place.strides[i - 1]);
      (pitches[i] == 1 ? geometry.inner : geometry.kept).push_back(std::move(axis));
    }
    geometry.kept = collapse(geometry.kept);
    return geometry;
  }

  std::span<const Step> steps_;
  dim_t length_;
  dim_t rows_;
  // Of all the steps' axes, and the number of positions.
  std::set<dim_t> pitches_;
  jit::RowSteps joined_;
  std::vector<ScalarRef> scalars_;
  std::vector<std::size_t> tables_;
  std::vector<Place> inputs_;
  // Where each value would be written, the value in each of those buffers, and those that are.
  std::vector<Place> made_;
  std::map<std::size_t, std::size_t> value_in_;
  std::vector<std::size_t> written_;
};

}  // namespace

std::optional<Dispatch> join_rows(std::span<const Step> steps) {
  const auto reduction = std::ranges::find_if(steps, [](const Step& step) {
    return step.dispatches[0].kernel->pattern == Pattern::reduce;
  });
  if (reduction == steps.end()) return std::nullopt;
  return Joiner(steps, reduction->dispatches[0].geometry).run();
}

}  // namespace ingot::plan
