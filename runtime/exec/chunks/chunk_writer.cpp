#include "runtime/exec/chunks/chunk_writer.hpp"

#include <algorithm>
#include <cstring>

#include "ingot/error.hpp"
#include "jit/cpu/threads.hpp"
#include "runtime/memory/pool.hpp"

namespace ingot::exec {
namespace {

using storage::ChunkSink;

// For a part's allocation and its entry.
constexpr dim_t part_overhead = 128;

// A part begins with this, and goes on with the axes and the packed elements.
struct PartHead {
  dim_t in_chunk;
  dim_t axes;
};

dim_t part_bytes(const Patch& patch, dim_t element_bytes) {
  return static_cast<dim_t>(sizeof(PartHead) + patch.axes.size() * sizeof(Patch::Axis)) +
         patch.size() * element_bytes;
}

// It also holds a part that is taken back.
dim_t scratch_for(const storage::Chunked& sink) {
  constexpr dim_t longest_head = sizeof(PartHead) + max_rank * sizeof(Patch::Axis);
  return std::max(sink.scratch_bytes, sink.grid.chunk_bytes() + longest_head);
}

MemoryPtr make_part(const Patch& patch, const std::byte* tile, dim_t element_bytes) {
  Patch out_of_tile{.in_tile = patch.in_tile, .axes = patch.axes};
  SmallVector<Patch::Axis, 3> axes = patch.axes;
  dim_t pitch = 1;
  for (std::size_t i = axes.size(); i-- > 0; pitch *= axes[i].count)
    out_of_tile.axes[i].chunk_stride = axes[i].tile_stride = pitch;
  const MemoryPtr part = memory::allocate(part_bytes(patch, element_bytes));
  const PartHead head{patch.in_chunk, std::ssize(axes)};
  const std::size_t axis_bytes = axes.size() * sizeof(Patch::Axis);
  std::memcpy(part->host(), &head, sizeof head);
  std::memcpy(part->host() + sizeof head, axes.data(), axis_bytes);
  copy_to_chunk(out_of_tile, tile, part->host() + sizeof head + axis_bytes, element_bytes);
  return part;
}

// Copies parts into the chunk until there are no more, and gives the number of their elements.
dim_t place_parts(const ChunkSink& sink, const ChunkSink::Read& read, std::byte* chunk,
                  std::byte* scratch) {
  const auto require = [&](bool is_sound) {
    if (!is_sound) throw IoError(sink.label + ": a temporary file was changed during the save");
  };
  const dim_t element_bytes = sink.grid.element_bytes;
  const dim_t chunk_size = sink.grid.chunk_bytes() / element_bytes;
  dim_t elements = 0;
  for (PartHead head{}; read(std::as_writable_bytes(std::span(&head, 1)));) {
    require(head.axes >= 1 && head.axes <= max_rank && head.in_chunk >= 0);
    Patch patch{.in_chunk = head.in_chunk};
    patch.axes.resize(as_size(head.axes));
    require(read(std::as_writable_bytes(std::span(patch.axes))));
    require(patch.size() <= chunk_size && patch.last_in_chunk() < chunk_size);
    require(read({scratch, as_size(patch.size() * element_bytes)}));
    copy_to_chunk(patch, scratch, chunk, element_bytes);
    elements += patch.size();
  }
  return elements;
}

dim_t place_part(const jit::Memory& part, std::byte* chunk, dim_t element_bytes) {
  PartHead head{};
  std::memcpy(&head, part.host(), sizeof head);
  Patch patch{.in_chunk = head.in_chunk};
  patch.axes.resize(as_size(head.axes));
  const std::size_t axis_bytes = patch.axes.size() * sizeof(Patch::Axis);
  std::memcpy(patch.axes.data(), part.host() + sizeof head, axis_bytes);
  copy_to_chunk(patch, part.host() + sizeof head + axis_bytes, chunk, element_bytes);
  return patch.size();
}

int workers_within(const ChunkSink& sink, dim_t room) {
  dim_t bytes = sink.grid.element_bytes;
  for (const dim_t extent : sink.grid.extents) bytes *= extent;
  return static_cast<int>(
      std::clamp<dim_t>(room / 4 * 3 / ChunkWriter::least_room(sink), 1, coders_for(bytes)));
}

}  // namespace

ChunkWriter::ChunkWriter(const ChunkSink& sink, dim_t room, const RunOptions& run)
    : sink_(sink),
      run_(run),
      workers_(workers_within(sink, room)),
      room_(room - workers_ * least_room(sink)) {}

dim_t ChunkWriter::least_room(const storage::Chunked& sink) {
  return sink.grid.chunk_bytes() + scratch_for(sink);
}

void ChunkWriter::write(const Footprint& footprint, const jit::Memory& tile) {
  each_batch(footprint, sink_.grid, [&](std::span<const Patches> groups) {
    std::vector<Job> whole;
    std::vector<Patches> partial;
    for (const Patches patches : groups) {
      const dim_t number = patches[0].number;
      Waiting& waiting = waiting_[number];
      for (const Patch& patch : patches) waiting.elements += patch.size();
      if (waiting.elements < elements_in(sink_.grid, number)) {
        partial.push_back(patches);
      } else {
        whole.push_back({number, std::move(waiting_.extract(number).mapped()), patches});
      }
    }
    const bool is_few = std::ssize(whole) + std::ssize(ready_) < workers_;
    if (is_few && std::ssize(whole) * scratch_for(sink_) + tile.bytes() <= room_) {
      for (Job& job : whole) {
        for (const Patch& patch : std::exchange(job.patches, {}))
          keep(patch, tile.host(), job.earlier);
        ready_.push_back(std::move(job));
      }
    } else {
      encode(std::move(whole), tile.host());
    }
    for (const Patches patches : partial) {
      for (const Patch& patch : patches) keep(patch, tile.host(), waiting_[patch.number]);
    }
  });
}

// A part that finds no room takes that of the threads for a moment, since they are idle.
void ChunkWriter::keep(const Patch& patch, const std::byte* tile, Waiting& waiting) {
  MemoryPtr part = make_part(patch, tile, sink_.grid.element_bytes);
  if (part->bytes() + part_overhead <= room_) {
    room_ -= part->bytes() + part_overhead;
    waiting.parts.push_back(std::move(part));
  } else {
    check_stop(run_);
    sink_.set_aside(patch.number, {part->host(), as_size(part->bytes())});
    waiting.has_set_aside = true;
  }
}

void ChunkWriter::assemble(const Job& job, const std::byte* tile, std::byte* chunk,
                           std::byte* scratch) const {
  const dim_t element_bytes = sink_.grid.element_bytes, chunk_bytes = sink_.grid.chunk_bytes();
  dim_t missing = elements_in(sink_.grid, job.number);
  if (missing * element_bytes < chunk_bytes) std::memset(chunk, 0, as_size(chunk_bytes));
  for (const MemoryPtr& part : job.earlier.parts)
    missing -= place_part(*part, chunk, element_bytes);
  for (const Patch& patch : job.patches) {
    copy_to_chunk(patch, tile, chunk, element_bytes);
    missing -= patch.size();
  }
  if (job.earlier.has_set_aside) {
    sink_.take_back(job.number, [&](const ChunkSink::Read& read) {
      missing -= place_parts(sink_, read, chunk, scratch);
    });
  }
  if (missing != 0) throw IoError(sink_.label + ": a temporary file was lost during the save");
}

void ChunkWriter::encode(std::vector<Job> jobs, const std::byte* tile) {
  std::ranges::move(std::exchange(ready_, {}), std::back_inserter(jobs));
  if (jobs.empty()) return;
  const storage::ChunkGrid& grid = sink_.grid;
  cpu::share(std::ssize(jobs), workers_, [&](cpu::Tasks& tasks) {
    const MemoryPtr chunk = memory::allocate(grid.chunk_bytes());
    const MemoryPtr scratch = memory::allocate(scratch_for(sink_));
    while (const auto task = tasks.next()) {
      check_stop(run_);
      const Job& job = jobs[as_size(*task)];
      const std::byte* elements = chunk->host();
      if (job.patches.size() == 1 && job.patches[0].is_whole(grid)) {
        elements = tile + job.patches[0].in_tile * grid.element_bytes;
      } else {
        assemble(job, tile, chunk->host(), scratch->host());
      }
      sink_.encode(job.number, {elements, as_size(grid.chunk_bytes())},
                   {scratch->host(), as_size(sink_.scratch_bytes)});
    }
  });
  for (const Job& job : jobs) {
    for (const MemoryPtr& part : job.earlier.parts) room_ += part->bytes() + part_overhead;
  }
}

void ChunkWriter::finish() {
  encode({}, nullptr);
  for (const auto& [number, waiting] : std::exchange(waiting_, {})) {
    check_stop(run_);
    for (const MemoryPtr& part : waiting.parts)
      sink_.set_aside(number, {part->host(), as_size(part->bytes())});
  }
}

void ChunkWriter::encode_set_aside(std::span<const dim_t> numbers) {
  std::vector<Job> jobs;
  for (const dim_t number : numbers) jobs.push_back({number, {.has_set_aside = true}});
  encode(std::move(jobs), nullptr);
}

}  // namespace ingot::exec
