#include "runtime/io/elements.hpp"

#include <fmt/core.h>

#include <cstring>

#include "ingot/error.hpp"
#include "jit/support/machine_memory.hpp"
#include "runtime/graph/strided.hpp"

namespace ingot::io {
namespace {

template <class Word, class Change>
void change_each(std::span<std::byte> bytes, Change change) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word;
    std::memcpy(&word, &bytes[at], sizeof word);
    word = change(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

// It copies rather than maps, so a file that shrinks or fails gives an error and not a signal, and
// none of the file's pages stay with the process.
class FileSource final : public storage::Source {
 public:
  FileSource(std::shared_ptr<const InputFile> file, dim_t start, const NpyHeader& header,
             std::string label)
      : Source(graph::volume(header.shape) * size_of(header.dtype)),
        file_(std::move(file)),
        start_(start),
        header_(header),
        label_(std::move(label)) {}

  void read(dim_t offset, std::span<std::byte> into) const override {
    try {
      if (file_->read_at(start_ + offset, into) < std::ssize(into)) {
        throw FileProblem(
            fmt::format("it was cut short after it was opened: its elements reached to byte {}",
                        start_ + bytes()));
      }
    } catch (const FileProblem& problem) {
      throw IoError(fmt::format("{}: {}", label_, problem.what()));
    }
    normalise(into, header_);
  }

  void expect(dim_t offset, dim_t count) const override {
    file_->read_ahead(start_ + offset, count);
  }
  bool exceeds_cache() const override { return exceeds_cache_; }

  // The cache keeps groups of pages that are dropped only whole, so both ends move down to a
  // multiple of the largest group, and consecutive ranges leave nothing between them.
  void forget(dim_t offset, dim_t count) const override {
    constexpr dim_t group = dim_t{2} << 20;
    const dim_t first = (start_ + offset) / group, last = (start_ + offset + count) / group;
    if (last > first) file_->forget(first * group, (last - first) * group);
  }

 private:
  std::shared_ptr<const InputFile> file_;
  dim_t start_;
  NpyHeader header_;
  std::string label_;
  bool exceeds_cache_ = bytes() > machine_memory();
};

}  // namespace

void normalise(std::span<std::byte> bytes, const NpyHeader& header) {
  const dim_t swapped_size = header.swapped ? size_of(real_type(header.dtype)) : 0;
  if (header.dtype == boolean) {
    change_each<std::uint8_t>(bytes, [](std::uint8_t byte) { return byte != 0; });
  } else if (swapped_size == 2) {
    change_each<std::uint16_t>(bytes, [](std::uint16_t word) { return __builtin_bswap16(word); });
  } else if (swapped_size == 4) {
    change_each<std::uint32_t>(bytes, [](std::uint32_t word) { return __builtin_bswap32(word); });
  } else if (swapped_size == 8) {
    change_each<std::uint64_t>(bytes, [](std::uint64_t word) { return __builtin_bswap64(word); });
  }
}

std::shared_ptr<storage::Source> file_source(std::shared_ptr<const InputFile> file, dim_t start,
                                             const NpyHeader& header, std::string label) {
  return std::make_shared<FileSource>(std::move(file), start, header, std::move(label));
}

}  // namespace ingot::io
