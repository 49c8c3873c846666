// Queues the entry points of one run of a kernel, with their arguments and scratch memory.
#pragma once

#include "jit/opencl/binder.hpp"
#include "jit/opencl/source/source.hpp"

namespace ingot::opencl {

class Enqueuer {
 public:
  Enqueuer(Pool& pool, const DeviceLimits& limits, Binary& binary, const Signature& signature,
           const Binder& binder, std::span<const std::uint64_t> scalars, jit::Watcher* watcher);

  dim_t scalar(int number) const;

  /// An uninitialised buffer of `ulong` for the rest of the run.
  cl_mem scratch(dim_t words);
  /// The device's table of this name. If it has none, `fill` is given a new buffer.
  cl_mem table(const std::string& key, dim_t bytes, const std::function<void(cl_mem)>& fill);
  /// Waits for what is queued, and writes the start of a scratch buffer or a table.
  void write(cl_mem buffer, std::span<const std::byte> contents);
  /// Queues an entry point on at least `items` work-items, with the arguments that it names.
  void launch(const EntryPoint& entry, dim_t items, std::initializer_list<cl_mem> scratch,
              std::initializer_list<dim_t> words);
  /// Queues zeros into the start of a scratch buffer, or of an operand of 64-bit elements.
  void clear(cl_mem scratch, dim_t words);
  void clear_operand(std::size_t operand, dim_t elements);

  /// Waits for what is queued, and gives the first word of a scratch buffer.
  dim_t read(cl_mem scratch);
  /// If the run is watched, waits for what is queued and lets the watcher throw.
  void poll();

  bool has_launched() const { return has_launched_; }

 private:
  void clear_bytes(cl_mem buffer, dim_t offset, dim_t bytes);

  Pool& pool_;
  const DeviceLimits& limits_;
  Binary& binary_;
  const Binder& binder_;
  std::span<const std::uint64_t> scalars_;
  jit::Watcher* watcher_;
  std::vector<cl_mem> buffers_;
  std::vector<dim_t> words_;
  Owned<cl_mem> spilled_;
  std::list<DeviceMemory> scratch_;
  std::vector<TableCache::Table> tables_;
  // The latest launch's arguments. They are kept so that its later parts allocate nothing.
  std::vector<cl_mem> entry_buffers_;
  std::vector<dim_t> entry_words_;
  bool has_launched_ = false;
};

}  // namespace ingot::opencl
