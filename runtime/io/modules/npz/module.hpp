// The module that holds what .npz files need of libzip, zlib and libdeflate.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot::io::npz {

/// A member of a zip file.
struct Entry {
  std::string name;
  /// Why it cannot be read, if it cannot. Otherwise its stored bytes lie within the file.
  std::string problem;
  bool is_deflated = false;
  dim_t start = 0;
  dim_t stored_bytes = 0;
  /// Once inflated.
  dim_t bytes = 0;
  std::uint32_t crc = 0;
};

/// Fills the span from an offset and gives the number of bytes, which is less only at the end.
using ReadAt = std::function<dim_t(dim_t, std::span<std::byte>)>;

/// A place in a deflate stream.
class Inflater {
 public:
  /// What one takes, nearly all for the last 32 KiB that it gave.
  static constexpr dim_t state_bytes = 40 << 10;

  Inflater() = default;
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  virtual ~Inflater() = default;

  virtual std::unique_ptr<Inflater> copy() const = 0;
  /// Fills `into` with the next bytes and gives their number, which is less only where the stream
  /// ends. `read` gives the stream, through `buffer`. Throws FileProblem.
  virtual dim_t inflate(const ReadAt& read, std::span<std::byte> buffer,
                        std::span<std::byte> into) = 0;
};

struct Module {
  /// In the order of the file's directory, without folders. Throws FileProblem if that is damaged,
  /// or members overlap.
  std::vector<Entry> (*entries)(const ReadAt& read, dim_t file_bytes);

  std::unique_ptr<Inflater> (*start_inflating)();
  /// Whole blocks of a deflate stream, which may follow any others and do not end it.
  std::string (*deflate)(std::span<const std::byte> bytes);

  /// Continues a CRC-32, which starts as 0.
  std::uint32_t (*crc)(std::uint32_t before, std::span<const std::byte> bytes);
  /// What a piece with this CRC adds, by exclusive or, to that of a whole with `bytes_after` more.
  std::uint32_t (*crc_share)(std::uint32_t crc, dim_t bytes_after);
};

}  // namespace ingot::io::npz
