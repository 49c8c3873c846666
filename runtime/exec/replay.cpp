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

// Nothing runs on demand, so that every launch is known beforehand.
plan::Executable whole_plan(const graph::Function& function, jit::Backend& backend) {
  const plan::Options options{.goal = plan::Goal::store,
                              .capacity = backend.capacity(),
                              .on_host = &backend == &cpu_backend(),
                              .computes_parts = false};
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
    if (elements_of(stage) > largest) largest_item_ = items_.size();
    largest = std::max(largest, elements_of(stage));
    scratch = std::max(scratch, stage.tile_bytes * threads());
    elements_ = std::min(elements_ + elements_of(stage), graph::max_elements);
    note_overwrites(stage);
    if (stage.has_row_tiles()) {
      items_.push_back({.stage = &stage});
      continue;
    }
    for (const plan::Dispatch& dispatch : stage.steps[0].dispatches) {
      const std::optional<Item> call = bind_call(dispatch, number);
      items_.push_back(call ? *call : bind_launch(dispatch, number));
      work_ += work_per_element(*dispatch.kernel) * static_cast<double>(elements_of(dispatch));
    }
  }
  working_bytes_ = scratch;
  for (std::size_t slot = 0; slot < slots_.all.size(); ++slot) {
    uses_[slot].has_launches = !uses_[slot].operands.empty() || !uses_[slot].tables.empty();
    if (slots_.is_temporary(slot))
      working_bytes_ = std::min(working_bytes_ + slots_.all[slot].bytes, graph::max_elements * 4);
  }
}

// A launch in place fails before its first write or not at all.
void Replay::note_overwrites(const plan::Stage& stage) {
  for (const plan::Step& step : stage.steps) {
    for (const plan::Output& output : step.outputs) {
      if (harmless_items_ || (output.buffer != executable_.temporary &&
                              slots_.of_value[output.buffer] >= slots_.parameters))
        continue;
      harmless_items_ = items_.size() + (output.reuses ? 1 : 0);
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

// As cpu::Invocation would.
std::optional<Replay::Item> Replay::bind_call(const plan::Dispatch& dispatch, std::size_t stage) {
  const auto* const launch = dynamic_cast<const cpu::CpuLaunch*>(dispatch.launch.get());
  auto single = launch != nullptr ? launch->single_call() : std::nullopt;
  if (!single && &backend_ == &cpu_backend())
    single = cpu::direct_call(*dispatch.kernel, dispatch.geometry);
  if (!single || dispatch.primitive->is_unbounded) return std::nullopt;
  const cpu::Sweep& sweep = *single->sweep;
  const std::span words =
      make<std::uint64_t>(sweep.scalars + cpu::Invocation::words_per_port * sweep.ports);
  const std::span buffers = make<void*>(sweep.tables + sweep.ports);
  bind_scalars(dispatch, words.data(), sweep.scalars);
  for (std::size_t i = 0; i < sweep.tables; ++i)
    uses_of(dispatch.tables[i], stage).addresses.push_back({&buffers[i], 0});
  std::uint64_t* next = words.data() + sweep.scalars;
  for (std::size_t i = 0; i < sweep.ports; ++i) {
    auto [strides, origin] = single->ports[i];
    if (i < dispatch.operands.size()) {
      const auto [buffer, offset] = dispatch.operands[i];
      origin = offset;
      if (buffer) {
        const dim_t bytes = offset * size_of(*jit::storage_of(*dispatch.kernel, i));
        uses_of(*buffer, stage).addresses.push_back({&buffers[sweep.tables + i], bytes});
      }
    }
    for (const dim_t word : {origin, strides.row, strides.lane, strides.step})
      *next++ = static_cast<std::uint64_t>(word);
  }
  return Item{sweep.routine.get(),
              {words.data(), buffers.data(), single->rows, single->lanes},
              single->lane_steps};
}

Replay::Item Replay::bind_launch(const plan::Dispatch& dispatch, std::size_t stage) {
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
  return {.launch = dispatch.launch.get(), .arguments = {operands, tables, scalars}};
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
    if (item.routine != nullptr) item.routine->prepare(executor(), item.lane_steps);
  }
}

void Replay::run(jit::Watcher* watcher) {
  const Executor choice = executor();
  for (Item& item : items_) {
    try {
      if (item.routine == nullptr) {
        run_slowly(item, watcher);
      } else {
        item.routine->prepare(choice, item.lane_steps);
        item.routine->run(choice, item.call);
      }
    } catch (...) {
      has_overwritten_ = as_size(&item - items_.data()) >= harmless_items_.value_or(items_.size());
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
  const Item& item = items_[largest_item_];
  return item.routine != nullptr ? item.routine->executor_name(executor()) : item.executor;
}

}  // namespace ingot::exec
