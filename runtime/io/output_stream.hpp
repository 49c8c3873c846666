// Writing straight to a descriptor, a pipe or a device, which may keep the writer waiting.
#pragma once

#include <stop_token>

#include "runtime/io/destination.hpp"
#include "runtime/storage/buffer.hpp"

namespace ingot::io {

/// A stop ends any wait for a reader with Cancelled.
class OutputStream final : public storage::Sink {
 public:
  OutputStream(const Destination& destination, std::stop_token stop);

  bool is_sequential() const override { return true; }
  void write(dim_t offset, std::span<const std::byte> bytes) const override;
  void finish() { file_.close(); }

 private:
  void open(const Destination& destination);
  void share(const Destination& destination);
  dim_t write_some(std::span<const std::byte> bytes) const;
  void await_room() const;
  void check_stop() const;

  Descriptor file_;
  std::stop_token stop_;
  mode_t type_;
  /// Whether a write could sleep through a stop, unless it is short and there is room.
  bool may_block_ = false;
};

}  // namespace ingot::io
