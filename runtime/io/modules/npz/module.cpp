// Deflate streams and their checksums.
#include <libdeflate.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "jit/support/integers.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/modules/npz/directory.hpp"

namespace ingot::io::npz {
namespace {

// The negative sign asks for a bare stream, without zlib's header.
constexpr int window_bits = -15;

// With the arguments here, zlib can lack only memory.
void require_memory(int status) {
  if (status != Z_OK) throw std::bad_alloc();
}

class ZlibInflater final : public Inflater {
 public:
  ZlibInflater() { require_memory(inflateInit2(&stream_, window_bits)); }
  explicit ZlibInflater(const ZlibInflater* other) : has_ended_(other->has_ended_) {
    z_stream& original = other->stream_;
    require_memory(inflateCopy(&stream_, &original));
  }
  ~ZlibInflater() override { inflateEnd(&stream_); }

  std::unique_ptr<Inflater> copy() const override { return std::make_unique<ZlibInflater>(this); }

  dim_t inflate(const ReadAt& read, std::span<std::byte> buffer,
                std::span<std::byte> into) override {
    stream_.avail_in = 0;
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    while (stream_.avail_out > 0 && !has_ended_) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<const Bytef*>(buffer.data());
        stream_.avail_in = static_cast<uInt>(read(static_cast<dim_t>(stream_.total_in), buffer));
      }
      step();
    }
    return std::ssize(into) - stream_.avail_out;
  }

 private:
  void step() {
    const int status = ::inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_BUF_ERROR) throw FileProblem("it is damaged: its deflate stream is cut short");
    has_ended_ = status == Z_STREAM_END;
    if (status != Z_OK && !has_ended_) {
      throw FileProblem(std::string("it is damaged: its deflate stream has an error: ") +
                        (stream_.msg != nullptr ? stream_.msg : zError(status)));
    }
  }

  // inflateCopy only reads its source, but is not declared so.
  mutable z_stream stream_{};
  bool has_ended_ = false;
};

std::unique_ptr<Inflater> start_inflating() { return std::make_unique<ZlibInflater>(); }

std::string deflate_blocks(std::span<const std::byte> bytes) {
  constexpr int memory_level = 8;
  // deflateBound leaves out the empty block that ends a flush.
  constexpr uLong flush_bytes = 16;
  z_stream stream{};
  require_memory(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits, memory_level,
                              Z_DEFAULT_STRATEGY));
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&stream, deflateEnd);
  std::string blocks(deflateBound(&stream, bytes.size()) + flush_bytes, '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(blocks.data());
  stream.avail_out = static_cast<uInt>(blocks.size());
  if (deflate(&stream, Z_SYNC_FLUSH) != Z_OK || stream.avail_out == 0)
    throw FileProblem("cannot deflate it");
  blocks.resize(stream.total_out);
  return blocks;
}

// libdeflate's is several times as fast as zlib's. It takes a null pointer to mean a fresh start.
std::uint32_t crc(std::uint32_t before, std::span<const std::byte> bytes) {
  return bytes.empty() ? before : libdeflate_crc32(before, bytes.data(), bytes.size());
}

std::uint32_t crc_share(std::uint32_t own, dim_t bytes_after) {
  return static_cast<std::uint32_t>(crc32_combine(own, 0, bytes_after));
}

}  // namespace

extern "C" INGOT_API const Module ingot_npz_module{read_entries, start_inflating, deflate_blocks,
                                                   crc, crc_share};

}  // namespace ingot::io::npz
