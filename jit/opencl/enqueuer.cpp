#include "jit/opencl/enqueuer.hpp"

#include "jit/support/check.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl {

Enqueuer::Enqueuer(Pool& pool, const DeviceLimits& limits, Binary& binary,
                   const Signature& signature, const Binder& binder,
                   std::span<const std::uint64_t> scalars, jit::Watcher* watcher)
    : pool_(pool),
      limits_(limits),
      binary_(binary),
      binder_(binder),
      scalars_(scalars),
      watcher_(watcher),
      words_(signature.geometry_words()) {
  for (const DeviceMemory* array : binder.arrays()) {
    for (std::size_t i = 0; i < array->pieces(); ++i) buffers_.push_back(array->piece(i));
  }
  words_.insert(words_.end(), binder.offsets().begin(), binder.offsets().end());
  for (const std::uint64_t scalar : scalars) words_.push_back(static_cast<dim_t>(scalar));
  check(words_.size() == signature.words().size(), "a launch needs one value per word");

  const auto spilled = std::span(words_).subspan(signature.direct_words());
  if (spilled.empty()) return;
  pool.with_room_for("a kernel's arguments", [&](Queue& queue) {
    spilled_ = queue.try_buffer(std::ssize(spilled) * word_bytes, spilled.data());
    return spilled_ != nullptr;
  });
  buffers_.push_back(spilled_.get());
  words_.resize(signature.direct_words());
}

dim_t Enqueuer::scalar(int number) const { return static_cast<dim_t>(scalars_[as_size(number)]); }

cl_mem Enqueuer::scratch(dim_t words) {
  // Never split: patterns keep it small, and the device's own limit is at least 1 MiB.
  DeviceLimits whole = limits_;
  whole.buffer_bytes = pool_.queue().hardware().info.limits.buffer_bytes;
  check(words * word_bytes <= whole.buffer_bytes, "scratch memory must fit one buffer");
  return scratch_.emplace_back(pool_, words * word_bytes, whole).piece(0);
}

cl_mem Enqueuer::table(const std::string& key, dim_t bytes,
                       const std::function<void(cl_mem)>& fill) {
  TableCache::Table table = pool_.tables().find(key);
  if (table == nullptr) {
    Owned<cl_mem> buffer;
    pool_.with_room_for("a kernel's tables", [&](Queue& queue) {
      buffer = queue.try_buffer(bytes);
      return buffer != nullptr;
    });
    fill(buffer.get());
    table = std::make_shared<const Owned<cl_mem>>(std::move(buffer));
    pool_.tables().keep(key, table, bytes, limits_.memory_bytes / 16);
  }
  return tables_.emplace_back(std::move(table))->get();
}

void Enqueuer::write(cl_mem buffer, std::span<const std::byte> contents) {
  pool_.with_room_for("a kernel's tables",
                      [&](Queue& queue) { return queue.try_write(contents, buffer); });
}

void Enqueuer::launch(const EntryPoint& entry, dim_t items, std::initializer_list<cl_mem> scratch,
                      std::initializer_list<dim_t> words) {
  check(scratch.size() == entry.scratch.size() && words.size() == entry.words.size() &&
            scratch.size() + words.size() + entry.divisors.size() < reserved_arguments,
        "an entry point needs the arguments that it names");
  entry_buffers_ = scratch;
  entry_words_ = words;
  for (const std::string_view divisor : entry.divisors) {
    const auto number = std::ranges::find(entry.words, divisor) - entry.words.begin();
    entry_words_.push_back(reciprocal_of(entry_words_.at(as_size(number))));
  }
  if (entry.has_operands) {
    entry_buffers_.insert(entry_buffers_.end(), buffers_.begin(), buffers_.end());
    entry_words_.insert(entry_words_.end(), words_.begin(), words_.end());
  }
  const KernelCall call{entry.name, ceil_div(items, entry.group_size), entry.group_size,
                        entry_buffers_, entry_words_};
  pool_.with_room_for("a kernel's arrays",
                      [&](Queue& queue) { return queue.try_launch(binary_, call); });
  has_launched_ = true;
}

void Enqueuer::clear_bytes(cl_mem buffer, dim_t offset, dim_t bytes) {
  pool_.with_room_for("a kernel's arrays",
                      [&](Queue& queue) { return queue.try_clear(buffer, offset, bytes); });
}

void Enqueuer::clear(cl_mem scratch, dim_t words) { clear_bytes(scratch, 0, words * word_bytes); }

void Enqueuer::clear_operand(std::size_t operand, dim_t elements) {
  const DeviceMemory& array = *binder_.arrays()[binder_.layout().slot_of[operand]];
  array.each_part(binder_.offsets()[operand] * word_bytes, elements * word_bytes,
                  [&](cl_mem buffer, dim_t offset, dim_t /*done*/, dim_t bytes) {
                    clear_bytes(buffer, offset, bytes);
                  });
}

dim_t Enqueuer::read(cl_mem scratch) {
  dim_t word = 0;
  pool_.with_room_for("a copy to the host", [&](Queue& queue) {
    return queue.try_read(scratch, std::as_writable_bytes(std::span(&word, 1)));
  });
  return word;
}

void Enqueuer::poll() {
  if (watcher_ == nullptr) return;
  pool_.queue().finish();
  watcher_->poll();
}

}  // namespace ingot::opencl
