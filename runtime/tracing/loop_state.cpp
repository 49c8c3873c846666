#include "runtime/tracing/loop_state.hpp"

#include "runtime/graph/build.hpp"
#include "runtime/ops/arguments.hpp"

namespace ingot::tracing {
namespace {

// A result's number takes a byte, and a while_loop that is replayed has three of its own.
constexpr std::size_t most_results = 253;

}  // namespace

void require_device(std::string_view operation, std::span<const Array> arrays, Device device) {
  for (const Array& a : arrays) {
    if (a.device() != device) graph::reject_devices(operation, device, a.device());
  }
}

void require_few(std::string_view operation, std::size_t results) {
  if (results <= most_results) return;
  reject(operation, "expected at most {} arrays as results, got {}; stack those of one shape",
         most_results, results);
}

LoopState::LoopState(std::string_view operation, std::string_view noun, Leaves init)
    : operation_(operation), noun_(noun), init_(std::move(init)) {
  require_few(operation, init_.arrays.size());
  for (const Array& a : init_.arrays) shapes_.push_back(a.shape());
}

const Leaves& LoopState::placeholders(const graph::Trace& trace) {
  now_ = init_;
  for (std::size_t i = 0; i < size(); ++i) {
    const Array& a = init_.arrays[i];
    now_.arrays[i] = trace.placeholder(shapes_[i], a.dtype(), a.device());
  }
  return now_;
}

bool LoopState::settles(const Leaves& next, const Shape& least) {
  require_like(next);
  bool is_settled = true;
  for (std::size_t i = 0; i < size(); ++i) {
    const auto common = ops::common_shape(shapes_[i], next.arrays[i].shape());
    const auto grown = common ? ops::common_shape(*common, least) : std::nullopt;
    if (common && !grown) {
      reject(operation_, "expected a condition that broadcasts with {} of shape {}, got {}",
             name_of(i), *common, least);
    }
    // A shape can only grow by what another member had the round before.
    if (!grown || (*grown != shapes_[i] && rounds_ > 2 * size() + 2)) refuse_shape(i, next);
    graph::checked_volume(operation_, *grown);
    is_settled &= std::exchange(shapes_[i], *grown) == *grown;
  }
  ++rounds_;
  for (std::size_t i = 0; is_settled && i < size(); ++i) {
    if (ops::common_shape(next.arrays[i].shape(), least) != shapes_[i]) refuse_shape(i, next);
  }
  return is_settled;
}

Leaves LoopState::initial() const {
  Leaves all = init_;
  for (std::size_t i = 0; i < size(); ++i)
    all.arrays[i] = ops::broadcast(operation_, all.arrays[i], shapes_[i]);
  return all;
}

void LoopState::add_to(TracedLoop& loop, const Leaves& next) {
  const Leaves first = initial();
  for (std::size_t i = 0; i < size(); ++i) {
    const Array& own = now_.arrays[i];
    if (own.size() == 0) continue;
    if (&node_of(next.arrays[i]) == &node_of(own)) {
      loop.fixed.push_back({own, first.arrays[i]});
    } else {
      loop.carries.push_back(
          {own, first.arrays[i], ops::broadcast(operation_, next.arrays[i], shapes_[i])});
      carried_.push_back(i);
    }
  }
}

Leaves LoopState::with(std::span<const Array> carries, Leaves rest) const {
  for (std::size_t i = 0; i < carried_.size(); ++i) rest.arrays[carried_[i]] = carries[i];
  return rest;
}

std::string LoopState::name_of(std::size_t member) const {
  return size() == 1 ? fmt::format("the {}", noun_)
                     : fmt::format("array {} of the {}", member, noun_);
}

void LoopState::require_like(const Leaves& next) const {
  if (next.arrays.size() != size() || next.lengths != init_.lengths) {
    reject(operation_,
           "expected the step to return a {} arranged as the initial one, of {} arrays, got {}",
           noun_, size(), next.arrays.size());
  }
  for (std::size_t i = 0; i < size(); ++i) {
    const DType before = init_.arrays[i].dtype(), after = next.arrays[i].dtype();
    require_device(operation_, std::span(&next.arrays[i], 1), init_.arrays[i].device());
    if (before == after) continue;
    reject(operation_,
           "the step changes the type of {} from {} to {}; start from an array of type {}, or {}",
           name_of(i), before, after, after,
           is_complex(after) && !is_complex(before)
               ? "take the result's real or abs"
               : fmt::format("convert the result with astype({})", before));
  }
}

void LoopState::refuse_shape(std::size_t i, const Leaves& next) const {
  reject(operation_,
         "the step changes the shape of {} from {} to {}; start from an array of the shape that "
         "it should keep, and write into that or broadcast_to it",
         name_of(i), now_.arrays[i].shape(), next.arrays[i].shape());
}

}  // namespace ingot::tracing
