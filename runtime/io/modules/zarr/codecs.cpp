#include "runtime/io/modules/zarr/codecs.hpp"

#include <blosc.h>
#include <fmt/core.h>
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>

#include "jit/support/integers.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/modules/zarr/checksum.hpp"

namespace ingot::zarr {
namespace {

using Bytes = std::span<const std::byte>;
using Room = std::span<std::byte>;

[[noreturn]] void refuse_damaged(std::string_view codec, std::string_view cause) {
  throw io::FileProblem(fmt::format("it is damaged: {} finds {}", codec, cause));
}

[[noreturn]] void refuse_inflating(Room room) {
  throw io::FileProblem(
      fmt::format("it inflates beyond the {} bytes that it may have", room.size()));
}

template <class T, class Free>
std::unique_ptr<T, Free> owned(T* made, Free free) {
  if (made == nullptr) throw std::bad_alloc();
  return {made, free};
}

// In one call, it needs no window of its own, whatever a frame asks for.
std::size_t undo_zstd(Bytes bytes, Room room) {
  const std::size_t size = ZSTD_decompress(room.data(), room.size(), bytes.data(), bytes.size());
  if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) refuse_inflating(room);
  if (ZSTD_isError(size) != 0) refuse_damaged("zstd", fmt::format("'{}'", ZSTD_getErrorName(size)));
  return size;
}

std::size_t undo_blosc(Bytes bytes, Room room) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(bytes.data(), bytes.size(), &size) != 0)
    refuse_damaged("blosc", "a wrong header");
  if (size > room.size()) refuse_inflating(room);
  const int made = blosc_decompress_ctx(bytes.data(), room.data(), size, 1);
  if (made < 0) refuse_damaged("blosc", "wrong data, or a compressor that it lacks");
  return as_size(made);
}

// A gzip file may be several in a row.
std::size_t undo_deflate(bool is_gzip, Bytes bytes, Room room) {
  const auto state = owned(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const auto inflate = is_gzip ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
  std::size_t size = 0;
  do {
    std::size_t taken = 0, made = 0;
    const libdeflate_result result = inflate(state.get(), bytes.data(), bytes.size(),
                                             room.data() + size, room.size() - size, &taken, &made);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) refuse_inflating(room);
    if (result != LIBDEFLATE_SUCCESS)
      refuse_damaged(is_gzip ? "gzip" : "zlib", "wrong data or a wrong checksum");
    bytes = bytes.subspan(taken);
    size += made;
  } while (is_gzip && !bytes.empty());
  return size;
}

Bytes undo(Codec codec, Bytes bytes, Room room) {
  switch (codec) {
    case Codec::zstd: return room.first(undo_zstd(bytes, room));
    case Codec::blosc: return room.first(undo_blosc(bytes, room));
    case Codec::gzip:
    case Codec::zlib: return room.first(undo_deflate(codec == Codec::gzip, bytes, room));
    case Codec::crc32c: break;
  }
  return without_checksum(bytes);
}

// These give 0 if they fail.

std::size_t do_zstd(Bytes bytes, Room room) {
  const auto state = owned(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(state.get(), ZSTD_c_compressionLevel, zstd_level);
  ZSTD_CCtx_setParameter(state.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t size =
      ZSTD_compress2(state.get(), room.data(), room.size(), bytes.data(), bytes.size());
  return ZSTD_isError(size) != 0 ? 0 : size;
}

std::size_t do_blosc(DType dtype, Bytes bytes, Room room) {
  if (bytes.size() > BLOSC_MAX_BUFFERSIZE) return 0;
  const int size =
      blosc_compress_ctx(blosc_level, BLOSC_SHUFFLE, as_size(size_of(dtype)), bytes.size(),
                         bytes.data(), room.data(), bytes.size() + BLOSC_MAX_OVERHEAD, "lz4", 0, 1);
  return as_size(std::max(size, 0));
}

std::size_t do_gzip(Bytes bytes, Room room) {
  const auto state = owned(libdeflate_alloc_compressor(deflate_level), libdeflate_free_compressor);
  return libdeflate_gzip_compress(state.get(), bytes.data(), bytes.size(), room.data(),
                                  room.size());
}

}  // namespace

void decode(std::span<const Codec> codecs, dim_t stored_bytes, Room scratch, Room into) {
  const std::size_t half = as_size(most_stored_bytes(std::ssize(into)));
  Bytes bytes = scratch.first(as_size(stored_bytes));
  for (std::size_t i = codecs.size(); i-- > 0;) {
    const bool is_in_first_half = bytes.data() == scratch.data();
    const Room room = i == 0 || codecs[i] == Codec::crc32c
                          ? into
                          : scratch.subspan(is_in_first_half ? half : 0, half);
    bytes = undo(codecs[i], bytes, room);
  }
  if (bytes.size() != into.size()) {
    throw io::FileProblem(fmt::format("it holds {} bytes of elements, and a chunk has {}",
                                      bytes.size(), into.size()));
  }
  if (bytes.data() != into.data()) std::ranges::copy(bytes, into.begin());
}

Bytes compress(Codec codec, DType dtype, Bytes elements, Room scratch) {
  const std::size_t size = codec == Codec::zstd    ? do_zstd(elements, scratch)
                           : codec == Codec::blosc ? do_blosc(dtype, elements, scratch)
                                                   : do_gzip(elements, scratch);
  if (size == 0) throw io::FileProblem(fmt::format("cannot compress {} bytes", elements.size()));
  return scratch.first(size);
}

}  // namespace ingot::zarr
