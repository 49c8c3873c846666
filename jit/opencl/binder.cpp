#include "jit/opencl/binder.hpp"

#include <fmt/core.h>

#include "ingot/error.hpp"
#include "jit/opencl/source/source.hpp"
#include "jit/support/bytes_text.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl {
namespace {

using Arrays = std::vector<const DeviceMemory*>;

dim_t pointers_of(const Arrays& arrays) {
  std::size_t count = 0;
  for (const DeviceMemory* array : arrays) count += array != nullptr ? array->pieces() : 0;
  return static_cast<dim_t>(count);
}

// In order of first use, so that the source does not depend on addresses.
Arrays distinct(const Arrays& arrays) {
  Arrays found;
  for (const DeviceMemory* array : arrays) {
    if (array != nullptr && std::ranges::count(found, array) == 0) found.push_back(array);
  }
  return found;
}

dim_t element_bytes(const jit::Kernel& kernel, std::size_t operand) {
  if (operand < kernel.operands())
    return size_of(storage_of(kernel, operand).value_or(ir::Storage{}));
  for (const ir::Program* function : functions_of(kernel)) {
    for (const ir::Instr& instr : function->code) {
      if (instr.op == ir::Op::gather && instr.imm == operand - kernel.operands()) {
        return size_of(instr.storage);
      }
    }
  }
  return 1;  // a table that is never read
}

}  // namespace

Binder::Binder(const jit::Kernel& kernel, const jit::Arguments& arguments, Pool& pool,
               const DeviceLimits& limits)
    : pool_(pool) {
  Arrays operands;
  for (const jit::Binding& binding : arguments.operands) {
    operands.push_back(binding.memory != nullptr ? &on_device(*binding.memory) : nullptr);
    offsets_.push_back(binding.offset);
  }
  for (const jit::Memory* table : arguments.tables) {
    operands.push_back(&on_device(*table));
    offsets_.push_back(0);
  }
  const dim_t room = limits.argument_bytes / word_bytes - reserved_arguments;
  if (pointers_of(operands) > room) {
    share_slots(kernel, operands, room, limits);
    return;
  }
  for (const DeviceMemory* array : operands) {
    layout_.slot_of.push_back(array != nullptr ? add_slot(array) : ArgumentLayout::no_slot);
  }
}

std::size_t Binder::add_slot(const DeviceMemory* array) {
  arrays_.push_back(array);
  layout_.slots.push_back({array->pieces(), array->shift()});
  return arrays_.size() - 1;
}

void Binder::share_slots(const jit::Kernel& kernel, const Arrays& operands, dim_t room,
                         const DeviceLimits& limits) {
  Arrays apart = distinct(operands);
  std::ranges::stable_sort(apart, std::greater{}, &DeviceMemory::bytes);
  const dim_t piece_bytes = floor_power_of_two(limits.buffer_bytes);
  dim_t bundle_bytes = 0;
  while (pointers_of(apart) + ceil_div(bundle_bytes, piece_bytes) > room) {
    if (apart.empty()) {
      throw ResourceError(
          fmt::format("{}: a kernel's arrays take {} buffers of {}, and its arguments hold only "
                      "{}; work on slices, or use the CPU",
                      pool_.queue().hardware().label, ceil_div(bundle_bytes, piece_bytes),
                      bytes_text(piece_bytes), room));
    }
    bundled_.push_back({apart.back(), bundle_bytes});
    bundle_bytes += round_up(std::max<dim_t>(apart.back()->bytes(), 1), word_bytes);
    apart.pop_back();
  }

  for (const DeviceMemory* array : apart) add_slot(array);
  if (!bundled_.empty()) {
    bundle_ = std::make_unique<DeviceMemory>(pool_, bundle_bytes, limits);
    add_slot(bundle_.get());
  }
  for (const Bundled& part : bundled_) {
    copy(pool_, *part.array, 0, *bundle_, part.start, part.array->bytes());
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto part = std::ranges::find(bundled_, operands[i], &Bundled::array);
    if (part != bundled_.end()) {
      offsets_[i] += part->start / element_bytes(kernel, i);
      part->written = part->written || (i >= kernel.first_store() && i < kernel.operands());
    }
    // What is not apart is in the bundle, whose slot is the next.
    const auto slot = as_size(std::ranges::find(apart, operands[i]) - apart.begin());
    layout_.slot_of.push_back(operands[i] != nullptr ? slot : ArgumentLayout::no_slot);
  }
}

// A caller's buffer may wrap the host's memory, at any address.
bool Binder::starts_vector(std::size_t operand, dim_t element_bytes) const {
  return !arrays_[layout_.slot_of[operand]]->is_borrowed() &&
         offsets_[operand] * element_bytes % vector_bytes == 0;
}

void Binder::write_back() const {
  for (const Bundled& part : bundled_) {
    if (part.written) copy(pool_, *bundle_, part.start, *part.array, 0, part.array->bytes());
  }
}

}  // namespace ingot::opencl
