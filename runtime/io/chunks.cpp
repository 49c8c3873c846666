#include "runtime/io/chunks.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

#include "jit/support/bytes_text.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/exec/chunks/chunked_pass.hpp"
#include "runtime/io/file.hpp"
#include "runtime/ranks/team.hpp"

namespace ingot::io {
namespace {

namespace fs = std::filesystem;

constexpr dim_t usual_chunk_bytes = 1 << 20;

// Sets parts aside in a file for each chunk and rank, so that no two processes write to one file.
class CallbackSink final : public storage::ChunkSink {
 public:
  CallbackSink(Chunked layout, const EncodeChunk& encode_chunk, fs::path folder,
               const ranks::Team* team)
      : ChunkSink(std::move(layout)),
        encode_(encode_chunk),
        folder_(std::move(folder)),
        rank_(team != nullptr ? team->rank() : 0),
        ranks_(team != nullptr ? team->size() : 1) {}

  ~CallbackSink() override {
    for (const dim_t number : set_aside_) unlink(path_of(number, rank_).c_str());
    rmdir(folder_.c_str());
  }

  void encode(dim_t number, std::span<const std::byte> elements,
              std::span<std::byte> scratch) const override {
    labelled(label, [&] { encode_(number, elements, scratch); });
  }

  void set_aside(dim_t number, std::span<const std::byte> bytes) const override {
    labelled(label, [&] {
      if (set_aside_.empty() && mkdir(folder_.c_str(), ACCESSPERMS) != 0 && errno != EEXIST)
        fail("create a temporary folder");
      set_aside_.insert(number);
      Descriptor file;
      if (!file.open(path_of(number, rank_), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600))
        fail("create a temporary file");
      write_all(file, bytes);
      file.close();
    });
  }

  void take_back(dim_t number, const std::function<void(const Read&)>& use) const override {
    labelled(label, [&] {
      for (int rank = 0; rank < ranks_; ++rank) {
        const fs::path path = path_of(number, rank);
        if (access(path.c_str(), F_OK) != 0) continue;
        InputFile file(path);
        use([&](std::span<std::byte> into) { return file.read(into) == std::ssize(into); });
        unlink(path.c_str());
      }
    });
    const std::lock_guard lock(mutex_);
    set_aside_.erase(number);
  }

  std::vector<dim_t> unfinished() const { return {set_aside_.begin(), set_aside_.end()}; }

 private:
  fs::path path_of(dim_t number, int rank) const {
    return folder_ / fmt::format("{}.{}", number, rank);
  }

  const EncodeChunk& encode_;
  const fs::path folder_;
  const int rank_;
  const int ranks_;
  // For `take_back`, during which nothing else runs.
  mutable std::mutex mutex_;
  mutable std::set<dim_t> set_aside_;
};

// The chunks of which several ranks have computed a part are dealt out among all.
void finish_shared(ranks::Team& team, const CallbackSink& sink, const RunOptions& run) {
  const std::vector<dim_t> own = sink.unfinished();
  std::set<dim_t> all;
  for (const std::string& message :
       team.meet(ranks::Topic::save,
                 {reinterpret_cast<const char*>(own.data()), own.size() * sizeof(dim_t)})) {
    for (std::size_t at = 0; at < message.size(); at += sizeof(dim_t)) {
      dim_t number = 0;
      std::memcpy(&number, &message[at], sizeof number);
      all.insert(number);
    }
  }
  std::vector<dim_t> dealt;
  for (dim_t i = 0; const dim_t number : all) {
    if (i++ % team.size() == team.rank()) dealt.push_back(number);
  }
  exec::ChunkWriter(sink, exec::spare_host_bytes(0, run), run).encode_set_aside(dealt);
  team.meet(ranks::Topic::save);
}

}  // namespace

void fill_with(std::span<const std::byte> element, std::span<std::byte> chunk) {
  std::ranges::copy(element, chunk.begin());
  for (std::size_t done = element.size(); done < chunk.size(); done *= 2)
    std::memcpy(&chunk[done], chunk.data(), std::min(done, chunk.size() - done));
}

void write_all(const Descriptor& file, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const dim_t count =
        uninterrupted([&] { return write(file.get(), bytes.data(), bytes.size()); });
    if (count < 0) fail("write to it");
    bytes = bytes.subspan(as_size(count));
  }
}

void check_chunks(const storage::ChunkGrid& grid) {
  if (grid.chunk.size() != grid.rank()) {
    throw FileProblem(
        fmt::format("it has {} axes, and its chunks have {}", grid.rank(), grid.chunk.size()));
  }
  dim_t bytes = grid.element_bytes;
  for (const dim_t extent : grid.chunk) {
    if (extent < 1) throw FileProblem(fmt::format("its chunks have an extent of {}", extent));
    if (__builtin_mul_overflow(bytes, extent, &bytes) || bytes > max_chunk_bytes) {
      throw FileProblem(fmt::format("its chunks exceed {}, which is the most that Ingot takes",
                                    bytes_text(max_chunk_bytes)));
    }
  }
}

// The longest extent is cut to a power of two, so that chunks end where the tiles of sums do.
std::vector<dim_t> usual_chunk(const std::vector<dim_t>& extents, dim_t element_bytes) {
  std::vector<dim_t> chunk = extents;
  for (dim_t& extent : chunk) extent = std::max<dim_t>(extent, 1);
  const auto is_too_large = [&] {
    double bytes = static_cast<double>(element_bytes);
    for (const dim_t extent : chunk) bytes *= static_cast<double>(extent);
    return bytes > usual_chunk_bytes;
  };
  while (is_too_large()) {
    dim_t& longest = *std::ranges::max_element(chunk);
    longest = floor_power_of_two(longest - 1);
  }
  return chunk;
}

void save_chunks(const Array& a, storage::Chunked layout, const EncodeChunk& encode,
                 const fs::path& waiting_folder, const RunOptions& run) {
  ranks::Team* const team = ranks::Team::current();
  if (a.size() > 0) {
    const auto sink =
        std::make_shared<CallbackSink>(std::move(layout), encode, waiting_folder, team);
    evaluator::save(a, storage::Buffer(std::shared_ptr<storage::ChunkSink>(sink)), run);
    if (team != nullptr) finish_shared(*team, *sink, run);
  }
  exec::check_stop(run);
}

}  // namespace ingot::io
