#include "runtime/exec/replay.hpp"

#include "jit/cpu/schedules/direct.hpp"
#include "jit/support/integers.hpp"
#include "runtime/device/cpu_backend.hpp"
#include "runtime/exec/plan_cache.hpp"
#include "runtime/exec/tiled_stage.hpp"
#include "runtime/plan/dead_copies.hpp"
#include "runtime/plan/padding.hpp"

namespace ingot::exec {
namespace {

double work_of(const plan::Dispatch& dispatch) {
  return work_per_element(*dispatch.kernel) * static_cast<double>(elements_of(dispatch));
}

// Nothing runs on demand, so that every launch is known beforehand.
plan::Executable whole_plan(const graph::Function& function, jit::Backend& backend) {
  const plan::Options options{.goal = plan::Goal::store,
                              .capacity = backend.capacity(),
                              .on_host = &backend == &cpu_backend(),
                              .computes_parts = false,
                              .tiles_time = false,
                              .joins_rows = backend.joins_rows()};
  plan::Executable executable = *executable_for(function.encoding(), options, backend);
  drop_dead_copies(executable, function);
  if (options.on_host) pad_rows(executable, function);
  prepare_launches(executable, backend);
  return executable;
}

}  // namespace

Replay::Replay(const graph::Function& function, jit::Backend& backend)
    : backend_(backend),
      executable_(whole_plan(function, backend)),
      slots_(assign_slots(executable_, function)),
      uses_(slots_.all.size()),
      words_(function.size()),
      word_uses_(function.size()) {
  dim_t largest = 0, scratch = executable_.scratch_bytes;
  for (std::size_t number = 0; number < executable_.stages.size(); ++number) {
    const plan::Stage& stage = executable_.stages[number];
    scratch = std::max(scratch, stage.tile_bytes * threads());
    elements_ = std::min(elements_ + elements_of(stage), graph::max_elements);
    note_overwrites(stage);
    const auto count = [&](dim_t elements) {
      if (elements > largest) largest_ = {items_.size() - 1, launches_ - items_.back().number};
      largest = std::max(largest, elements);
      ++launches_;
    };
    if (stage.has_row_tiles()) {
      items_.push_back({.number = launches_, .stage = &stage});
      count(elements_of(stage));
      continue;
    }
    for (const plan::Dispatch& dispatch : stage.steps[0].dispatches) {
      if (!bind_call(dispatch, number)) bind_launch(dispatch, number);
      count(elements_of(dispatch));
      work_ += work_of(dispatch);
    }
  }
  working_bytes_ = scratch;
  for (std::size_t slot = 0; slot < slots_.all.size(); ++slot) {
    uses_[slot].has_launches = !uses_[slot].operands.empty() || !uses_[slot].tables.empty();
    if (slots_.is_temporary(slot)) working_bytes_ = slots_.plus(working_bytes_, slot);
  }
}

// A launch in place fails before its first write or not at all.
void Replay::note_overwrites(const plan::Stage& stage) {
  for (const plan::Step& step : stage.steps) {
    for (const plan::Output& output : step.outputs) {
      if (harmless_launches_ || (output.buffer != executable_.temporary &&
                                 slots_.of_value[output.buffer] >= slots_.parameters))
        continue;
      harmless_launches_ = launches_ + (output.reuses ? 1 : 0);
    }
  }
}

template <class T>
std::span<T> Replay::make(std::size_t count) {
  T* const first = std::pmr::polymorphic_allocator<T>(&arena_).allocate(count);
  std::uninitialized_value_construct_n(first, count);
  return {first, count};
}

Replay::Uses& Replay::uses_of(std::size_t buffer, std::size_t stage) {
  return uses_[buffer == executable_.temporary ? slots_.of_temporary[stage]
                                               : slots_.of_value[buffer]];
}

void Replay::bind_scalars(const plan::Dispatch& dispatch, std::uint64_t* words, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto& [value, literal] = dispatch.scalars[i];
    words[i] = literal;
    if (value) word_uses_[*value].push_back(&words[i]);
  }
}

bool Replay::bind_call(const plan::Dispatch& dispatch, std::size_t stage) {
  if (&backend_ != &cpu_backend() || dispatch.primitive->is_unbounded) return false;
  const auto* const launch = dynamic_cast<const cpu::CpuLaunch*>(dispatch.launch.get());
  const auto single = launch != nullptr ? launch->single_call()
                                        : cpu::direct_call(*dispatch.kernel, dispatch.geometry);
  if (!single) return false;
  if (items_.empty() || items_.back().calls == nullptr)
    items_.push_back({launches_, std::make_unique<cpu::CallList>()});
  std::vector<dim_t> offsets;
  offsets.reserve(dispatch.operands.size());
  for (const plan::BufferRef& operand : dispatch.operands) offsets.push_back(operand.offset);
  items_.back().calls->add(
      *single, offsets, work_of(dispatch), [&](const cpu::CallList::Part& part) {
        bind_scalars(dispatch, part.scalars, single->sweep->scalars);
        for (std::size_t i = 0; i < single->sweep->tables; ++i)
          uses_of(dispatch.tables[i], stage).addresses.push_back({part.tables + i, 0});
        for (std::size_t i = 0; i < offsets.size(); ++i) {
          const auto buffer = dispatch.operands[i].buffer;
          if (!buffer) continue;
          const dim_t bytes = part.offsets[i] * size_of(*jit::storage_of(*dispatch.kernel, i));
          uses_of(*buffer, stage).addresses.push_back({part.operands + i, bytes});
        }
      });
  return true;
}

void Replay::bind_launch(const plan::Dispatch& dispatch, std::size_t stage) {
  const std::span operands = make<jit::Binding>(dispatch.operands.size());
  const std::span tables = make<const jit::Memory*>(dispatch.tables.size());
  const std::span scalars = make<std::uint64_t>(dispatch.scalars.size());
  bind_scalars(dispatch, scalars.data(), scalars.size());
  for (std::size_t i = 0; i < tables.size(); ++i)
    uses_of(dispatch.tables[i], stage).tables.push_back(&tables[i]);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto [buffer, offset] = dispatch.operands[i];
    operands[i].offset = offset;
    if (!buffer) continue;
    const dim_t element_bytes = size_of(*jit::storage_of(*dispatch.kernel, i));
    uses_of(*buffer, stage).operands.push_back({&operands[i], offset, element_bytes});
  }
  items_.push_back({.number = launches_,
                    .launch = dispatch.launch.get(),
                    .arguments = {operands, tables, scalars}});
}

void Replay::place_in_launches(const Uses& uses, dim_t skipped_bytes) {
  for (const auto [to, offset, element_bytes] : uses.operands)
    *to = {uses.memory, offset + (skipped_bytes == 0 ? 0 : skipped_bytes / element_bytes)};
  for (const jit::Memory** table : uses.tables) *table = uses.memory;
}

void Replay::take_temporaries() {
  if (working_bytes_ == 0 || !temporaries_.empty()) return;
  std::vector<std::shared_ptr<jit::Memory>> taken;
  for (std::size_t slot = slots_.parameters; slot < slots_.all.size(); ++slot) {
    if (slots_.is_temporary(slot))
      place(slot, *taken.emplace_back(backend_.allocate(slots_.all[slot].bytes)));
  }
  temporaries_ = std::move(taken);
}

void Replay::compile() const {
  for (const Item& item : items_) {
    if (item.calls != nullptr) item.calls->prepare(executor());
  }
}

void Replay::run(jit::Watcher* watcher) {
  const Executor choice = executor();
  for (Item& item : items_) {
    try {
      item.calls != nullptr ? item.calls->run(choice) : run_slowly(item, watcher);
    } catch (...) {
      const std::size_t failed = item.number + (item.calls != nullptr ? item.calls->finished() : 0);
      has_overwritten_ = failed >= harmless_launches_.value_or(launches_);
      throw;
    }
  }
}

void Replay::run_slowly(Item& item, jit::Watcher* watcher) {
  if (watcher != nullptr) watcher->poll();
  if (item.launch != nullptr) {
    item.arguments.watcher = watcher;
    item.executor = item.launch->run(item.arguments);
    return;
  }
  std::vector<storage::Buffer> buffers(words_.size());
  for (const plan::Step& step : item.stage->steps) {
    std::vector<std::size_t> used = buffers_read(step);
    for (const plan::Output& output : step.outputs) used.push_back(output.buffer);
    for (const std::size_t id : used) {
      if (slots_.of_value[id] >= uses_.size()) continue;  // it exists a few rows at a time
      auto* const memory = const_cast<jit::Memory*>(uses_[slots_.of_value[id]].memory);
      buffers[id] = std::shared_ptr<jit::Memory>(std::shared_ptr<void>(), memory);
    }
  }
  const RunOptions unwatched;
  Invocation invocation{executable_, {buffers, words_}, backend_, Monitor(unwatched, 0), 0, 0};
  TiledStage tiled(invocation, *item.stage);
  tiled.run();
  item.executor = tiled.steps_run()[0].executor;
}

std::string_view Replay::executor_name() const {
  const Item& item = items_[largest_.first];
  return item.calls != nullptr ? item.calls->routine(largest_.second).executor_name(executor())
                               : item.executor;
}

}  // namespace ingot::exec
