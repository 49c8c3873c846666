// Buffers of constants that runs share, such as a transform's twiddles.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "ingot/dtype.hpp"
#include "jit/opencl/driver/api.hpp"

namespace ingot::opencl {

/// Any threads may use it at once. The driver keeps a dropped buffer for the kernels in its queue.
class TableCache {
 public:
  using Table = std::shared_ptr<const Owned<cl_mem>>;

  /// Null if there is none.
  Table find(const std::string& key);
  /// The commands that fill it must be queued. Drops the least recently used beyond `most_bytes`.
  void keep(std::string key, Table table, dim_t bytes, dim_t most_bytes);
  void clear();

 private:
  struct Entry {
    std::string key;
    Table table;
    dim_t bytes;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  // most recently used first
  dim_t bytes_ = 0;
};

}  // namespace ingot::opencl
