// Writing a .npz file.
#include <sstream>

#include "ingot/settings.hpp"
#include "jit/cpu/threads.hpp"
#include "jit/support/check.hpp"
#include "jit/support/integers.hpp"
#include "runtime/exec/monitor.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/io/archive.hpp"
#include "runtime/io/npz/member.hpp"
#include "runtime/io/npz/zip_records.hpp"
#include "runtime/io/quoted.hpp"

namespace ingot::io::npz {
namespace {

// Writes a member as it is, in any order, and sums this rank's share of its CRC.
class StoringSink final : public storage::Sink {
 public:
  StoringSink(const storage::Sink& file, const Entry& entry) : file_(file), entry_(entry) {}

  void write(dim_t offset, std::span<const std::byte> bytes) const override {
    crc_ ^= module().crc_share(module().crc(0, bytes), entry_.bytes - offset - std::ssize(bytes));
    written_ += std::ssize(bytes);
    file_.write(entry_.start + offset, bytes);
  }
  bool is_sequential() const override { return file_.is_sequential(); }

  /// From every rank's share.
  std::uint32_t crc(const Output& output) const {
    std::uint32_t crc = 0;
    dim_t written = 0;
    for (const std::string& note :
         output.meet(fmt::format("{} {}", crc_.load(), written_.load()))) {
      std::uint32_t share = 0;
      dim_t count = 0;
      std::istringstream(note) >> share >> count;
      crc ^= share;
      written += count;
    }
    check(written == entry_.bytes, "each byte of a member is written once");
    return crc;
  }

 private:
  const storage::Sink& file_;
  const Entry& entry_;
  mutable std::atomic<std::uint32_t> crc_ = 0;
  mutable std::atomic<dim_t> written_ = 0;
};

// Deflates pieces of a fixed size apart, so that threads share them and do not change the file.
class DeflatingSink final : public storage::Sink {
 public:
  DeflatingSink(const Output& output, Entry& entry) : output_(output), entry_(entry) {
    entry.stored_bytes = 0;
  }

  void write(dim_t /*offset*/, std::span<const std::byte> bytes) const override {
    waiting_.insert(waiting_.end(), bytes.begin(), bytes.end());
    if (std::ssize(waiting_) >= piece_bytes * pieces_per_thread * threads())
      deflate(std::ssize(waiting_) / piece_bytes * piece_bytes);
  }
  bool is_sequential() const override { return true; }

  void finish() const {
    deflate(std::ssize(waiting_));
    constexpr std::string_view empty_last_block("\3\0", 2);
    append(empty_last_block);
  }

 private:
  static constexpr dim_t piece_bytes = 256 << 10;
  static constexpr dim_t pieces_per_thread = 4;
  static constexpr double work_per_byte = 200;

  void deflate(dim_t count) const {
    const std::span all(waiting_.data(), as_size(count));
    std::vector<std::string> pieces(as_size(ceil_div(count, piece_bytes)));
    const int workers = cpu::workers_for(static_cast<double>(count) * work_per_byte);
    cpu::share(std::ssize(pieces), workers, [&](cpu::Tasks& tasks) {
      while (const auto piece = tasks.next()) {
        exec::check_stop(output_.run());
        const dim_t start = *piece * piece_bytes;
        pieces[as_size(*piece)] = module().deflate(
            all.subspan(as_size(start), as_size(std::min(piece_bytes, count - start))));
      }
    });
    for (const std::string& piece : pieces) append(piece);
    entry_.crc = module().crc(entry_.crc, all);
    waiting_.erase(waiting_.begin(), waiting_.begin() + count);
  }

  void append(std::string_view blocks) const {
    output_.write(entry_.start + entry_.stored_bytes, blocks);
    entry_.stored_bytes += std::ssize(blocks);
  }

  const Output& output_;
  Entry& entry_;
  mutable std::vector<std::byte> waiting_;
};

Entry entry_for(const std::string& name, const Array& a, bool is_deflated) {
  const dim_t bytes =
      std::ssize(npy_header_bytes(a.dtype(), a.shape())) + a.size() * size_of(a.dtype());
  return {.name = name + ".npy", .is_deflated = is_deflated, .stored_bytes = bytes, .bytes = bytes};
}

void write_npy(Output& output, const storage::Sink& sink, const Array& a) {
  const std::string header = npy_header_bytes(a.dtype(), a.shape());
  if (output.leads()) sink.write(0, std::as_bytes(std::span(header)));
  output.compute(a, sink, std::ssize(header));
}

// Writes from byte `start` on, completes the entry, and gives the end.
dim_t write_member(Output& output, dim_t start, Entry& entry, const Array& a) {
  // A pipe cannot go back to the header.
  const bool has_trailer = output.file().is_sequential();
  const std::string header = local_header(entry, has_trailer);
  entry.start = start + std::ssize(header);
  if (has_trailer) output.write(start, header);
  if (entry.is_deflated) {
    const DeflatingSink sink(output, entry);
    write_npy(output, sink, a);
    sink.finish();
  } else {
    const StoringSink sink(output.file(), entry);
    write_npy(output, sink, a);
    entry.crc = sink.crc(output);
  }
  const dim_t end = entry.start + entry.stored_bytes;
  if (has_trailer) {
    output.write(end, trailer(entry));
    return end + std::ssize(trailer(entry));
  }
  if (output.leads()) output.write(start, local_header(entry, false));
  return end;
}

dim_t stored_file_bytes(std::span<const Entry> entries) {
  dim_t bytes = std::ssize(directory(entries, false, 0));
  for (const Entry& entry : entries) bytes += std::ssize(local_header(entry, false)) + entry.bytes;
  return bytes;
}

void write(Output& output, const NamedArrays& arrays, bool compress) {
  std::vector<Entry> entries;
  for (const auto& [name, a] : arrays) entries.push_back(entry_for(name, a, compress));
  if (output.leads() && !compress) output.set_size(stored_file_bytes(entries));
  output.share();
  dim_t end = 0;
  for (std::size_t i = 0; i < arrays.size(); ++i)
    end = write_member(output, end, entries[i], arrays[i].second);
  if (output.leads()) output.write(end, directory(entries, output.file().is_sequential(), end));
}

void check_member(const std::string& name, const Array& a) {
  if (a.dtype() == bf16) {
    reject(
        "save_npz",
        "{}: the format has no bf16; save a.astype(f32), which is exact, or use save_safetensors",
        in_quotes(name));
  }
  if (name.starts_with('/') || ("/" + name).find("/../") != std::string::npos)
    reject("save_npz", "expected a name that stays inside the archive, got {}", in_quotes(name));
}

}  // namespace
}  // namespace ingot::io::npz

void ingot::functions::save_npz(const std::filesystem::path& path, const NamedArrays& arrays,
                                const ArchiveOptions& options, const RunOptions& run) {
  for (const auto& [name, a] : arrays) io::npz::check_member(name, a);
  io::save_archive("save_npz", path, arrays, options, run,
                   [&](io::Output& output) { io::npz::write(output, arrays, options.compress); });
}
