#include "runtime/exec/chunks/chunk_reader.hpp"

#include <algorithm>
#include <cstring>

#include "jit/cpu/threads.hpp"
#include "runtime/exec/chunks/patches.hpp"
#include "runtime/memory/pool.hpp"

namespace ingot::exec {
namespace {

using storage::ChunkGrid;
using storage::ChunkSource;

// Chunks are decoded so many bytes at a time, and the disk is asked for as many ahead.
constexpr dim_t wave_bytes = dim_t{16} << 20;
constexpr dim_t most_expected = 256;
// Copying a byte takes about as long as this many instructions.
constexpr double work_per_byte = 2;

// Consecutive elements of a gather that are neighbours in one chunk too.
struct GatheredRun {
  dim_t number;
  dim_t in_chunk;
  dim_t in_tile;
  dim_t count;
};

std::vector<GatheredRun> runs_of(const ChunkGrid& grid, std::span<const dim_t> positions) {
  std::vector<GatheredRun> runs;
  for (std::size_t i = 0; i < positions.size(); i += as_size(runs.back().count)) {
    GatheredRun run{0, 0, static_cast<dim_t>(i), 1};
    dim_t rest = positions[i], chunks = 1, unit = 1, longest = 0;
    for (std::size_t axis = grid.rank(); axis-- > 0; rest /= grid.extents[axis]) {
      const dim_t at = rest % grid.extents[axis], extent = grid.chunk[axis];
      if (longest == 0) longest = std::min(extent - at % extent, grid.extents[axis] - at);
      run.number += at / extent * std::exchange(chunks, chunks * grid.count(axis));
      run.in_chunk += at % extent * std::exchange(unit, unit * extent);
    }
    longest = std::min(longest, std::ssize(positions) - run.in_tile);
    while (run.count < longest && positions[i + as_size(run.count)] == positions[i] + run.count)
      ++run.count;
    runs.push_back(run);
  }
  if (!std::ranges::is_sorted(runs, {}, &GatheredRun::number))
    std::ranges::sort(runs, {}, &GatheredRun::number);
  return runs;
}

dim_t number_in(const ChunkGrid& grid, const Box& chunks, dim_t position) {
  dim_t number = 0, unit = 1;
  for (std::size_t axis = grid.rank(); axis-- > 0; position /= chunks.count[axis]) {
    number += (chunks.first[axis] + position % chunks.count[axis]) * unit;
    unit *= grid.count(axis);
  }
  return number;
}

}  // namespace

struct ChunkReader::Job {
  dim_t number;
  /// None for a chunk that is decoded ahead of its use.
  std::optional<std::size_t> want;
  const ChunkCache::Entry* held = nullptr;
  MemoryPtr memory;
};

dim_t ChunkReader::least_room(const storage::Chunked& source) {
  return ChunkCache::bytes_for(source) + source.scratch_bytes;
}

MemoryPtr ChunkReader::read(const ChunkSource& source, const Footprint& footprint) {
  const dim_t element_bytes = source.grid.element_bytes;
  const MemoryPtr tile = memory::allocate(footprint.size() * element_bytes);
  each_batch(footprint, source.grid, [&](std::span<const Patches> groups) {
    std::vector<Want> wants;
    for (const Patches patches : groups) {
      Want& want = wants.emplace_back(Want{patches[0].number});
      for (const Patch& patch : patches) {
        want.elements += patch.size();
        want.range = regions::hull(want.range, {patch.in_chunk, patch.last_in_chunk()});
      }
      if (patches.size() == 1 && patches[0].is_whole(source.grid))
        want.in_tile = tile->host() + patches[0].in_tile * element_bytes;
    }
    serve(source, wants, [&](std::size_t i, const std::byte* chunk) {
      for (const Patch& patch : groups[i]) copy_to_tile(patch, chunk, tile->host(), element_bytes);
    });
  });
  return tile;
}

MemoryPtr ChunkReader::gather(const ChunkSource& source, std::span<const dim_t> positions) {
  const dim_t element_bytes = source.grid.element_bytes;
  const MemoryPtr tile = memory::allocate(std::ssize(positions) * element_bytes);
  const std::vector<GatheredRun> runs = runs_of(source.grid, positions);
  std::vector<Want> wants;
  for (const GatheredRun& run : runs) {
    if (wants.empty() || wants.back().number != run.number) wants.push_back({run.number});
    Want& want = wants.back();
    want.elements += run.count;
    want.range = regions::hull(want.range, {run.in_chunk, run.in_chunk + run.count - 1});
  }
  serve(source, wants, [&](std::size_t i, const std::byte* chunk) {
    for (const GatheredRun& run :
         std::ranges::equal_range(runs, wants[i].number, {}, &GatheredRun::number)) {
      std::memcpy(tile->host() + run.in_tile * element_bytes, chunk + run.in_chunk * element_bytes,
                  as_size(run.count * element_bytes));
    }
  });
  return tile;
}

// What is in memory is taken first, so that it can give way to the rest.
void ChunkReader::serve(const ChunkSource& source, std::span<const Want> wants, const Take& take) {
  cache_.begin_read();
  std::vector<Job> in_memory, in_file, missing;
  dim_t copied = 0;
  for (std::size_t i = 0; i < wants.size(); ++i) {
    const ChunkCache::Entry* const held = cache_.use({&source, wants[i].number}, wants[i].elements);
    auto& jobs = held == nullptr ? missing : held->memory != nullptr ? in_memory : in_file;
    jobs.push_back({wants[i].number, i, held});
    if (&jobs == &in_memory) copied += wants[i].elements * source.grid.element_bytes;
  }
  cpu::share(std::ssize(in_memory), cpu::workers_for(static_cast<double>(copied) * work_per_byte),
             [&](cpu::Tasks& tasks) {
               while (const auto task = tasks.next()) {
                 const Job& job = in_memory[as_size(*task)];
                 take(*job.want, job.held->memory->host());
               }
             });
  if (!in_file.empty()) read_back(source, wants, in_file, take);
  for (std::span<const Job> rest = missing; !rest.empty();)
    rest = rest.subspan(decode_some(source, wants, rest, take));
}

int ChunkReader::workers_with(dim_t bytes_each, dim_t bytes_of_work) const {
  const dim_t room = std::max(cache_.free_bytes(), cache_.room() / 4);
  return static_cast<int>(std::clamp<dim_t>(room / bytes_each, 1, coders_for(bytes_of_work)));
}

void ChunkReader::read_back(const ChunkSource& source, std::span<const Want> wants,
                            std::span<const Job> jobs, const Take& take) {
  const dim_t chunk_bytes = source.grid.chunk_bytes(), element_bytes = source.grid.element_bytes;
  const int workers = workers_with(ChunkCache::bytes_for(source), std::ssize(jobs) * chunk_bytes);
  std::vector<MemoryPtr> blocks = cache_.allocate(source, workers, 0);
  cpu::share(std::ssize(jobs), workers, [&](cpu::Tasks& tasks) {
    const MemoryPtr& chunk = blocks[as_size(tasks.worker())];
    while (const auto task = tasks.next()) {
      check_stop(run_);
      const std::size_t want = *jobs[as_size(*task)].want;
      const dim_t first = wants[want].range.low * element_bytes;
      cache_.overflow().read(
          jobs[as_size(*task)].held->place + first,
          {chunk->host() + first, as_size(wants[want].range.count() * element_bytes)});
      take(want, chunk->host());
    }
  });
  for (MemoryPtr& block : blocks) cache_.give_back(std::move(block));
}

std::size_t ChunkReader::decode_some(const ChunkSource& source, std::span<const Want> wants,
                                     std::span<const Job> jobs, const Take& take) {
  const dim_t chunk_bytes = source.grid.chunk_bytes(), each = ChunkCache::bytes_for(source);
  cache_.tidy();
  const int workers =
      workers_with(least_room(source), std::min(2 * std::ssize(jobs) * each, wave_bytes));
  const dim_t scratch_bytes = workers * source.scratch_bytes;
  const dim_t room = std::max(cache_.free_bytes(), cache_.room() / 4) - scratch_bytes;
  const dim_t most = std::max<dim_t>(std::min(room, wave_bytes) / each / workers, 1) * workers;
  const std::size_t count = std::min(jobs.size(), as_size(most));
  std::vector<Job> wave(jobs.begin(), jobs.begin() + static_cast<dim_t>(count));
  if (count == jobs.size()) {
    // Threads that would idle take the chunks that come next, and the disk those after them.
    const dim_t idle = round_up(std::ssize(wave), workers) - std::ssize(wave);
    const dim_t ahead = std::clamp<dim_t>(wave_bytes / each, workers, most_expected);
    for (dim_t i = 0; const dim_t number : next_chunks(source, jobs, idle + ahead)) {
      if (i++ < idle) {
        wave.push_back({number});
      } else if (expected_.emplace(&source, number).second) {
        source.expect(number);
      }
    }
  }

  const std::vector<const Touched*> needs = agenda_.needs(source);
  const std::span<const Touched* const> all = needs;
  std::vector<Job*> kept;
  for (Job& job : wave) {
    expected_.erase({&source, job.number});
    const bool is_direct = job.want && wants[*job.want].in_tile != nullptr &&
                           first_need(all, {&source, job.number}) == all.end();
    if (!is_direct) kept.push_back(&job);
  }
  for (std::size_t i = 0;
       MemoryPtr & block : cache_.allocate(source, std::ssize(kept), scratch_bytes))
    kept[i++]->memory = std::move(block);
  // In order, which suits a disk, and a format that is one long stream.
  std::atomic<std::size_t> next = 0;
  cpu::share(std::ssize(wave), workers, [&](cpu::Tasks&) {
    const MemoryPtr scratch = memory::allocate(std::max<dim_t>(source.scratch_bytes, 1));
    for (std::size_t i = next++; i < wave.size(); i = next++) {
      check_stop(run_);
      const Job& job = wave[i];
      std::byte* const chunk =
          job.memory != nullptr ? job.memory->host() : wants[*job.want].in_tile;
      source.decode(job.number, {chunk, as_size(chunk_bytes)},
                    {scratch->host(), as_size(source.scratch_bytes)}, run_.stop);
      if (job.want && job.memory != nullptr) take(*job.want, chunk);
    }
  });
  for (Job* job : kept) {
    cache_.add(
        {&source, job->number}, std::move(job->memory),
        elements_in(source.grid, job->number) - (job->want ? wants[*job->want].elements : 0));
  }
  return count;
}

std::vector<dim_t> ChunkReader::next_chunks(const ChunkSource& source, std::span<const Job> jobs,
                                            dim_t count) {
  std::vector<dim_t> numbers;
  // A small read must not walk through all of a large cache.
  dim_t looks = 4 * (count + std::ssize(jobs));
  for (const Touched* need : agenda_.needs(source)) {
    if (!need->is_certain) break;
    for (const Box& box : need->chunks.boxes()) {
      for (dim_t i = 0; i < box.volume(); ++i) {
        if (std::ssize(numbers) == count || looks-- == 0) return numbers;
        const dim_t number = number_in(source.grid, box, i);
        if (!cache_.has({&source, number}) &&
            !std::ranges::binary_search(jobs, number, {}, &Job::number) &&
            std::ranges::count(numbers, number) == 0)
          numbers.push_back(number);
      }
    }
  }
  return numbers;
}

}  // namespace ingot::exec
