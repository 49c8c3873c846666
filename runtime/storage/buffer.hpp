// Where an array's elements are: on a device, or outside it and moved a tile at a time.
#pragma once

#include <memory>

#include "jit/kernel/backend.hpp"
#include "runtime/storage/footprint.hpp"

namespace ingot::storage {

using MemoryPtr = std::shared_ptr<const jit::Memory>;

/// Elements that are read when they are needed, such as a file's.
class Source {
 public:
  explicit Source(dim_t bytes) : bytes_(bytes) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  dim_t bytes() const { return bytes_; }
  /// Whole elements from byte `offset` on, as a kernel reads them. Any threads may call it at once.
  virtual void read(dim_t offset, std::span<std::byte> into) const = 0;
  /// Says that these bytes are read soon, and does not wait for them.
  virtual void expect(dim_t offset, dim_t bytes) const = 0;
  /// Whether it is a file too large for the system's cache, so that reads wait for the disk.
  virtual bool exceeds_cache() const = 0;
  /// Says that these bytes are not read again soon.
  virtual void forget(dim_t offset, dim_t bytes) const = 0;

 private:
  dim_t bytes_;
};

/// Takes a result's elements as they are computed.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  virtual void write(dim_t offset, std::span<const std::byte> bytes) const = 0;
  /// Whether each write must follow the previous one, as in a pipe.
  virtual bool is_sequential() const = 0;
};

// In chunks.hpp.
class ChunkSource;
class ChunkSink;

/// Elements of which each rank holds some. Only the evaluating thread reads them, and never ahead.
class Distributed {
 public:
  Distributed() = default;
  Distributed(const Distributed&) = delete;
  Distributed& operator=(const Distributed&) = delete;
  virtual ~Distributed() = default;

  /// The footprint's elements, packed in host memory.
  virtual MemoryPtr fetch(const Footprint& footprint) const = 0;
};

/// One of the kinds of storage, or none yet. Each accessor gives null for the other kinds.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<jit::Memory> memory) : storage_(std::move(memory)), kind_(Kind::memory) {}
  Buffer(std::shared_ptr<Source> source) : storage_(std::move(source)), kind_(Kind::source) {}
  Buffer(std::shared_ptr<Sink> sink) : storage_(std::move(sink)), kind_(Kind::sink) {}
  Buffer(std::shared_ptr<ChunkSource> source)
      : storage_(std::move(source)), kind_(Kind::chunk_source) {}
  Buffer(std::shared_ptr<ChunkSink> sink) : storage_(std::move(sink)), kind_(Kind::chunk_sink) {}
  Buffer(std::shared_ptr<Distributed> shards)
      : storage_(std::move(shards)), kind_(Kind::distributed) {}

  bool empty() const { return kind_ == Kind::none; }
  bool is_external() const { return kind_ > Kind::memory; }
  bool is_source() const { return kind_ == Kind::source || kind_ == Kind::chunk_source; }
  bool is_sink() const { return kind_ == Kind::sink || kind_ == Kind::chunk_sink; }
  bool is_chunked() const { return kind_ == Kind::chunk_source || kind_ == Kind::chunk_sink; }

  jit::Memory* memory() const { return get<jit::Memory>(Kind::memory); }
  const Source* source() const { return get<Source>(Kind::source); }
  const Sink* sink() const { return get<Sink>(Kind::sink); }
  const ChunkSource* chunk_source() const { return get<ChunkSource>(Kind::chunk_source); }
  const ChunkSink* chunk_sink() const { return get<ChunkSink>(Kind::chunk_sink); }
  const Distributed* distributed() const { return get<Distributed>(Kind::distributed); }

  /// Its memory, as an owner.
  std::shared_ptr<jit::Memory> shared() const {
    return kind_ == Kind::memory ? std::static_pointer_cast<jit::Memory>(storage_) : nullptr;
  }
  /// Whether it is memory that nothing else owns.
  bool is_sole_owner() const { return kind_ == Kind::memory && storage_.use_count() == 1; }

 private:
  enum class Kind : std::uint8_t {
    none,
    memory,
    source,
    sink,
    chunk_source,
    chunk_sink,
    distributed
  };

  template <class T>
  T* get(Kind kind) const {
    return kind_ == kind ? static_cast<T*>(storage_.get()) : nullptr;
  }

  // Not a variant, whose copies are too slow for evaluations of a microsecond.
  std::shared_ptr<void> storage_;
  Kind kind_ = Kind::none;
};

}  // namespace ingot::storage
