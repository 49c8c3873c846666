#include "jit/cpu/schedules/contract/conclusion.hpp"

#include "jit/cpu/caches.hpp"

namespace ingot::cpu::contract {
namespace {

using ir::Values;

// Shorter runs would leave the write-combining buffers with partial lines.
constexpr dim_t least_streamed_run_bytes = 2048;

Values summary_of_totals(SweepBuilder& b, const jit::Kernel& kernel) {
  const jit::Pass& pass = kernel.reducer.passes[0];
  const ir::Value total = b.read(b.add(pass.start.result_types(), 1));
  return b.call(pass.conclude, {total, b.index(0), b.integer(ir::Type::i32, 0)});
}

Values read_summary(SweepBuilder& b, const jit::Kernel& kernel) {
  const std::vector<ir::Type> fields = kernel.reducer.merge.result_types();
  return b.read_all(b.add(fields, 1), fields.size());
}

// Ports: the totals, and the summaries.
Sweep build_summarise(const jit::Kernel& kernel) {
  SweepBuilder b;
  const Values summary = summary_of_totals(b, kernel);
  b.write_all(b.add(kernel.reducer.merge.result_types(), 1), summary);
  return b.build("summarise");
}

// Ports: two summaries, and their merge.
Sweep build_merge(const jit::Kernel& kernel) {
  SweepBuilder b;
  Values both = read_summary(b, kernel);
  std::ranges::copy(read_summary(b, kernel), std::back_inserter(both));
  const Values merged = b.call(kernel.reducer.merge, both);
  b.write_all(b.add(kernel.reducer.merge.result_types(), 1), merged);
  return b.build("add_blocks");
}

// Ports: the summaries or the totals, the number of terms, the epilogue's inputs, and the outputs.
Sweep build_epilogue(const jit::Kernel& kernel, bool of_totals, const Ports& operands,
                     bool streaming) {
  SweepBuilder b(kernel.scalars, kernel.tables);
  Values arguments = of_totals ? summary_of_totals(b, kernel) : read_summary(b, kernel);
  arguments.push_back(b.origin(b.add(Port{})));
  const std::size_t inputs = operands.size() - kernel.outputs.size();
  for (std::size_t i = 0; i < inputs; ++i) arguments.push_back(b.read(b.add(operands[i])));
  const Values results = b.call(kernel.reducer.finish, arguments);
  for (std::size_t i = 0; i < results.size(); ++i) b.write(b.add(operands[inputs + i]), results[i]);
  return b.build("epilogue", {.streaming = streaming});
}

void bind_fields(Invocation& call, Summaries summaries, dim_t fields, dim_t row_stride = 0) {
  for (dim_t i = 0; i < fields; ++i)
    call.bind(place_of(summaries.origin + i * summaries.pitch), {.row = row_stride});
}

}  // namespace

Conclusion::Conclusion(const jit::Kernel& kernel, const Blocking& blocking, dim_t results)
    : kernel_(kernel), blocking_(blocking), first_operand_(first_epilogue_input(kernel)) {
  const bool has_one_block = blocking.length <= jit::block_length;
  if (!has_one_block) {
    summarise_ = &memoised(kernel, build_summarise);
    merge_ = &memoised(kernel, build_merge);
  }
  Ports operands;
  for (std::size_t i = first_operand_; i < kernel.operands(); ++i) {
    // A lone result has no stride, and must not look like a store that every lane shares.
    const dim_t stride = blocking.lane.extent == 1 ? 1 : blocking.lane.strides[i];
    operands.emplace_back(storage_of(kernel, i), if_common(stride));
  }
  const dim_t bytes = size_of(kernel.outputs[0]);
  const Triple& strip = blocking.strip;
  const dim_t run =
      continues(blocking.row, strip.lanes, blocking.lane)
          ? (continues(blocking.sheet, strip.rows, blocking.row) ? strip.volume()
                                                                 : strip.rows * strip.lanes)
          : strip.lanes;
  const bool streaming =
      results >= caches().third / bytes && run * bytes >= least_streamed_run_bytes;
  finish_ = &memoised(kernel, build_epilogue, has_one_block, operands, streaming);
}

bool Conclusion::continues(const jit::Axis& outer, dim_t count, const jit::Axis& inner) const {
  for (std::size_t i = first_operand_; i < kernel_.operands(); ++i) {
    if (outer.strides[i] != count * inner.strides[i]) return false;
  }
  return true;
}

void Conclusion::prepare(Executor executor, dim_t results) const {
  finish_->routine->prepare(executor, results);
  if (merge_ == nullptr) return;
  for (const Sweep* sweep : {summarise_, merge_})
    sweep->routine->prepare(executor, results * (blocking_.length / jit::block_length));
}

void Conclusion::summarise(const RunArguments& run, const std::byte* totals, Summaries to,
                           dim_t count) const {
  Invocation call(*summarise_, run);
  bind_fields(call.bind(place_of(totals)), to, fields());
  call.run(1, count);
}

void Conclusion::merge(const RunArguments& run, Summaries first, Summaries second, Summaries to,
                       dim_t count) const {
  Invocation call(*merge_, run);
  for (const Summaries each : {first, second, to}) bind_fields(call, each, fields());
  call.run(1, count);
}

void Conclusion::finish(const RunArguments& run, Summaries from, const Cursor& origin,
                        const Box& box) const {
  const Blocking& b = blocking_;
  // Small matrices that lie one after another are one long row.
  auto [sheets, rows, lanes] = box.count;
  const jit::Axis* along = &b.row;
  if (rows > 1 && b.lane.extent > 1 && continues(b.row, lanes, b.lane))
    lanes *= std::exchange(rows, 1);
  if (rows == 1 || continues(b.sheet, rows, b.row)) {
    if (rows == 1) along = &b.sheet;
    rows *= std::exchange(sheets, 1);
  }
  if (b.lane.extent > 1 && continues(*along, lanes, b.lane)) lanes *= std::exchange(rows, 1);

  Cursor cursor = origin.moved(b.sheet, box.first.sheets);
  cursor.advance(b.row, box.first.rows).advance(b.lane, box.first.lanes);
  for (dim_t sheet = 0; sheet < sheets; ++sheet, cursor.advance(b.sheet, 1)) {
    Invocation call(*finish_, run);
    bind_fields(call, from + sheet * rows * lanes * (merge_ != nullptr ? b.part_unit : b.unit),
                merge_ != nullptr ? fields() : 1, lanes);
    call.bind(b.length);
    for (std::size_t i = first_operand_; i < kernel_.operands(); ++i)
      call.bind(cursor[i], {along->strides[i], b.lane.strides[i]});
    call.run(rows, lanes);
  }
}

}  // namespace ingot::cpu::contract
