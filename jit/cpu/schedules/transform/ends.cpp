#include "jit/cpu/schedules/transform/ends.hpp"

#include "jit/ir/arithmetic.hpp"
#include "jit/kernel/fourier/butterflies.hpp"

namespace ingot::cpu::transforms {
namespace {

using fourier::Complex;
using ir::Type;
using ir::Value;
using ir::Values;
using jit::Kernel;
using Takes = Reader::Takes;
using Gives = Writer::Gives;

// The two planes of some lines.
class Planes {
 public:
  Planes(SweepBuilder& b, Type type, dim_t lane_stride)
      : b_(b), first_(b.add(std::array{type, type}, lane_stride)) {}

  Complex read() const { return {b_.read(first_), b_.read(first_ + 1)}; }
  void write(Complex a) const { b_.write_all(first_, std::array{a.re, a.im}); }

 private:
  SweepBuilder& b_;
  int first_;
};

// The lane strides of lines and of a table, where the positions go this way.
dim_t along_lines(bool is_across, dim_t direction) { return is_across ? 1 : direction; }
dim_t along_table(bool is_across, dim_t direction) { return is_across ? 0 : direction; }

// A step leads to the second of two reals.
Ports ports_of(const Kernel& kernel, const Operands& operands, dim_t per_position, bool is_across) {
  Ports ports;
  for (std::size_t i = operands.first; i < operands.stop; ++i) {
    const dim_t step = operands.positions.strides[i];
    ports.push_back({storage_of(kernel, i),
                     if_common(is_across ? operands.lines.strides[i] : step * per_position),
                     per_position > 1 ? if_common(step) : 0});
  }
  return ports;
}

// The first ports at each of so many steps. Neighbours in memory are read one after the other, so
// that they share their vectors.
std::vector<Values> read_steps(SweepBuilder& b, std::size_t ports, dim_t steps) {
  std::vector<Values> values(as_size(steps));
  for (int port = 0; as_size(port) < ports; ++port) {
    for (dim_t step = 0; step < steps; ++step)
      values[as_size(step)].push_back(b.read(port, step > 0 ? b.index(step) : Value{}));
  }
  return values;
}

// Ports: the inputs, and the planes.
Sweep build_reader(const Kernel& kernel, Type type, const Ports& inputs, Takes takes) {
  SweepBuilder b(kernel.scalars, kernel.tables);
  for (const Port& port : inputs) b.add(port);
  const Planes planes(b, type, 1);
  Values parts;
  for (Values& arguments : read_steps(b, inputs.size(), takes == Takes::two_reals ? 2 : 1)) {
    for (const Type ignored : std::span(kernel.body.params).subspan(inputs.size()))
      arguments.push_back(b.integer(ignored, 0));
    for (const Value part : b.call(kernel.body, arguments))
      parts.push_back(takes == Takes::doubled ? part + part : part);
  }
  planes.write({parts[0], parts.size() > 1 ? parts[1] : b.real(type, 0)});
  return b.build("transform_in");
}

// Ports: the epilogue's inputs, the outputs, the scale and the planes. For untangling those are at
// the lower k, and then come the planes at the upper one, and the twiddles.
Sweep build_writer(const Kernel& kernel, Type type, const Ports& operands, Gives gives,
                   bool is_across, bool scales, bool streams) {
  SweepBuilder b(kernel.scalars, kernel.tables);
  for (const Port& port : operands) b.add(port);
  const Value scale = bitcast(b.origin(b.add(Port{}), bits_type(type)), type);
  const dim_t direction = gives == Gives::upper ? -1 : 1;
  Complex a = Planes(b, type, along_lines(is_across, direction)).read();
  if (gives >= Gives::lower) {
    const Complex upper = Planes(b, type, along_lines(is_across, -direction)).read();
    const Complex twiddle = Planes(b, type, along_table(is_across, direction)).read();
    a = untangle(a, upper, twiddle)[gives == Gives::upper ? 1 : 0];
  }
  if (scales) a = {a.re * scale, a.im * scale};
  const std::size_t inputs = operands.size() - kernel.outputs.size();
  const bool is_real = kernel.transform.kind == jit::Transform::Kind::to_real;
  std::vector<Values> results;
  for (Values& arguments : read_steps(b, inputs, gives == Gives::two_reals ? 2 : 1)) {
    const Values parts = is_real ? Values{results.empty() ? a.re : a.im} : Values{a.re, a.im};
    arguments.insert(arguments.begin(), parts.begin(), parts.end());
    results.push_back(b.call(kernel.transform.finish, arguments));
  }
  for (std::size_t i = 0; i < kernel.outputs.size(); ++i) {
    for (dim_t step = 0; const Values& each : results) {
      b.write(static_cast<int>(inputs + i), each[i], step > 0 ? b.index(step) : Value{});
      ++step;
    }
  }
  return b.build("transform_out", {.streaming = streams});
}

// Ports: the planes at k and at the upper k, and the twiddles.
Sweep build_untangler(const Kernel& /*kernel*/, Type type, bool is_across) {
  SweepBuilder b;
  const Planes lower(b, type, 1), upper(b, type, along_lines(is_across, -1));
  const Planes twiddles(b, type, along_table(is_across, 1));
  const Complex high = upper.read(), low = lower.read();
  const auto results = untangle(high, low, twiddles.read());
  upper.write(results[0]);
  lower.write(results[1]);
  return b.build("untangle");
}

Sweep build_multiplier(const Kernel& /*kernel*/, Type type, bool is_across) {
  SweepBuilder b;
  const Planes lines(b, type, 1), factors(b, type, along_table(is_across, 1));
  const Complex a = lines.read();
  lines.write(times(a, factors.read()));
  return b.build("multiply");
}

}  // namespace

std::uint64_t word_of(double real, Type type) {
  return type == Type::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(real))
                           : std::bit_cast<std::uint64_t>(real);
}

Strides Piece::strides(dim_t step, dim_t pitch) const {
  return is_across_ ? Strides{step, pitch} : Strides{pitch, step};
}

void Piece::bind(Invocation& call, const Lines& lines, dim_t position, dim_t direction) const {
  const Lines from = lines.moved(position * lines.step * unit_);
  const Strides apart = strides(direction * lines.step, lines.pitch);
  call.bind(from.re, apart).bind(from.im, apart);
}

void Piece::bind(Invocation& call, const Operands& operands, const Cursor& origin, dim_t position,
                 dim_t per_position) const {
  const Cursor at = origin.moved(operands.positions, position * per_position);
  for (std::size_t i = operands.first; i < operands.stop; ++i) {
    const dim_t step = operands.positions.strides[i];
    Strides apart = strides(step * per_position, operands.lines.strides[i]);
    apart.step = step;
    call.bind(at[i], apart);
  }
}

void Piece::run(Invocation& call, const Patch& patch) const {
  const dim_t positions = patch.stop - patch.first;
  is_across_ ? call.run(positions, patch.lines) : call.run(patch.lines, positions);
}

Reader::Reader(const Kernel& kernel, Type type, const Operands& inputs, Takes takes, bool is_across)
    : Piece(type, is_across), inputs_(inputs), per_position_(takes == Takes::two_reals ? 2 : 1) {
  sweep_ = &memoised(kernel, build_reader, type, ports_of(kernel, inputs, per_position_, is_across),
                     takes);
}

void Reader::run(const RunArguments& run, const Cursor& origin, const Lines& to,
                 const Patch& patch) const {
  Invocation call(*sweep_, run);
  bind(call, inputs_, origin, patch.first, per_position_);
  bind(call, to, patch.first);
  Piece::run(call, patch);
}

Writer::Writer(const Kernel& kernel, const fourier::Plan& plan, Type type, const Operands& operands,
               Gives gives, bool is_across, bool streams)
    : Piece(type, is_across), operands_(operands), gives_(gives), core_(plan.core) {
  const double scale = scale_of(plan, kernel.transform.scale);
  scale_ = word_of(scale, type);
  sweep_ = &memoised(kernel, build_writer, type,
                     ports_of(kernel, operands, gives == Gives::two_reals ? 2 : 1, is_across),
                     gives, is_across && gives >= Gives::lower, scale != 1, streams);
}

void Writer::run(const RunArguments& run, const Cursor& origin, const Lines& from,
                 const Lines& twiddles, const Patch& patch) const {
  Invocation call(*sweep_, run);
  bind(call, operands_, origin, patch.first, gives_ == Gives::two_reals ? 2 : 1);
  call.bind(static_cast<Place>(scale_));
  const dim_t direction = gives_ == Gives::upper ? -1 : 1;
  const dim_t k = direction > 0 ? patch.first : core_ - patch.first;
  bind(call, from, k, direction);
  if (gives_ >= Gives::lower) {
    bind(call, from, core_ - k, -direction);
    bind(call, twiddles, k, direction);
  }
  Piece::run(call, patch);
}

Untangler::Untangler(const Kernel& kernel, Type type, bool is_across) : Piece(type, is_across) {
  sweep_ = &memoised(kernel, build_untangler, type, is_across);
}

void Untangler::run(const RunArguments& run, const Lines& lines, dim_t half, const Lines& twiddles,
                    const Patch& patch) const {
  Invocation call(*sweep_, run);
  bind(call, lines, patch.first);
  bind(call, lines, half - patch.first, -1);
  bind(call, twiddles, patch.first);
  Piece::run(call, patch);
}

Multiplier::Multiplier(const Kernel& kernel, Type type, bool is_across) : Piece(type, is_across) {
  sweep_ = &memoised(kernel, build_multiplier, type, is_across);
}

void Multiplier::run(const RunArguments& run, const Lines& lines, const Lines& factors,
                     const Patch& patch) const {
  Invocation call(*sweep_, run);
  bind(call, lines, patch.first);
  bind(call, factors, patch.first);
  Piece::run(call, patch);
}

}  // namespace ingot::cpu::transforms
