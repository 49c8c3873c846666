#include "jit/cpu/schedules/sort/chunk_minimum.hpp"

#include "jit/cpu/schedules/sort/launch.hpp"
#include "jit/ir/arithmetic.hpp"

namespace ingot::cpu::sorting {
namespace {

constexpr int lanes = 32;

Ports ports_of(const jit::Kernel& kernel, const jit::Axis& along) {
  Ports ports;
  for (std::size_t i = 0; i < kernel.inputs.size(); ++i) {
    const std::optional<dim_t> stride = if_common(along.strides[i]);
    ports.push_back({kernel.inputs[i], stride, stride ? std::optional(*stride * lanes) : stride});
  }
  return ports;
}

// Ports: the inputs, then the minimum of each lane. The processor follows such a walk best without
// prefetches.
Sweep build_minimum(const jit::Kernel& kernel, const Ports& inputs) {
  SweepBuilder b(kernel.scalars, kernel.tables);
  for (const Port& port : inputs) b.add(port);
  const ir::Type type = kernel.body.result_types()[0];
  const auto fold = [&](ir::Value step, const ir::Values& least) {
    return ir::Values{min(least[0], b.call(kernel.body, b.read_all(0, inputs.size(), step))[0])};
  };
  const ir::Values least =
      b.repeat(b.index(chunk_length / lanes), {b.bits(type, sign_mask(type) - 1)}, fold);
  b.write(b.add({natural_storage(type), 1}), least[0]);
  return b.build("minimum", {.lanes = lanes});
}

}  // namespace

ChunkMinimum::ChunkMinimum(const jit::Kernel& kernel, const jit::Geometry& geometry)
    : kept_(geometry.kept),
      along_(geometry.inner[0]),
      sweep_(memoised(kernel, build_minimum, ports_of(kernel, along_))) {}

template <class Key>
Key ChunkMinimum::of(const RunArguments& run, const Cursor& line, dim_t first) const {
  const Cursor start = line.moved(along_, first);
  std::array<Key, lanes> least;
  Invocation call(sweep_, run);
  for (std::size_t i = 0; i + 1 < sweep_.ports; ++i)
    call.bind(start[i], {.lane = along_.strides[i], .step = along_.strides[i] * lanes});
  call.bind(place_of(least.data())).run(1, lanes);
  return routines<Key>().bounds(least.data(), lanes).least;
}

template std::int32_t ChunkMinimum::of(const RunArguments&, const Cursor&, dim_t) const;
template std::int64_t ChunkMinimum::of(const RunArguments&, const Cursor&, dim_t) const;

Cursor ChunkMinimum::line(Cursor origin, dim_t number) const {
  for (std::size_t i = kept_.size(); i-- > 0; number /= kept_[i].extent)
    origin.advance(kept_[i], number % kept_[i].extent);
  return origin;
}

}  // namespace ingot::cpu::sorting
