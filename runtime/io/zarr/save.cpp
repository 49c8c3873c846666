// Writing an array as Zarr, alone or together with other ranks.
#include <algorithm>
#include <numeric>

#include "ingot/zarr.hpp"
#include "runtime/exec/monitor.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/io/chunks.hpp"
#include "runtime/io/zarr/draft_folder.hpp"
#include "runtime/io/zarr/source.hpp"
#include "runtime/ranks/team.hpp"
#include "runtime/regions/affine.hpp"

namespace ingot {
namespace {

namespace fs = std::filesystem;
using zarr::Codec;

std::vector<Codec> codecs_named(std::string_view name) {
  if (name == "zstd") return {Codec::zstd};
  if (name == "blosc") return {Codec::blosc};
  if (name == "gzip") return {Codec::gzip};
  if (name == "none") return {};
  reject("save_zarr", R"(expected the codec "zstd", "blosc", "gzip" or "none", got "{}")", name);
}

zarr::Metadata metadata_for(const Array& a, const ZarrOptions& options) {
  zarr::Metadata metadata{.dtype = a.dtype(),
                          .extents = regions::extents_of(a.shape()),
                          .chunk = regions::extents_of(options.chunks),
                          .codecs = codecs_named(options.codec)};
  if (options.chunks.empty())
    metadata.chunk = io::usual_chunk(metadata.extents, size_of(a.dtype()));
  try {
    io::check_chunks({metadata.extents, metadata.chunk, size_of(a.dtype())});
  } catch (const io::FileProblem& problem) {
    reject("save_zarr", "an array of shape {} cannot have chunks of {}: {}", a.shape(),
           options.chunks, problem.what());
  }
  metadata.order.resize(metadata.extents.size());
  std::iota(metadata.order.begin(), metadata.order.end(), 0);
  return metadata;
}

void write_chunks(const zarr::DraftFolder& draft, const Array& a, const zarr::Metadata& metadata,
                  const RunOptions& run, const std::string& label) {
  const storage::ChunkGrid grid = zarr::stored_grid(metadata);
  const bool is_plain = metadata.codecs.empty();
  const auto encode = [&](dim_t number, std::span<const std::byte> bytes,
                          std::span<std::byte> scratch) {
    const std::vector<dim_t> index = grid.index_of(number);
    const std::string key = key_of(metadata, std::span(index).first(metadata.extents.size()));
    zarr::naming_member(key, [&] {
      if (!is_plain) bytes = zarr::module().compress(metadata.codecs[0], a.dtype(), bytes, scratch);
      draft.write(key, bytes);
    });
  };
  io::save_chunks(a, {grid, is_plain ? 0 : zarr::most_stored_bytes(grid.chunk_bytes()), label},
                  encode, draft.path() / "waiting", run);
}

// Rank 0 makes the new folder, and puts it in place once the others have written and flushed.
void save(zarr::DraftFolder& draft, const fs::path& path, const Array& a,
          const zarr::Metadata& metadata, const RunOptions& run, const std::string& label) {
  ranks::Team* const team = ranks::Team::current();
  const bool leads = team == nullptr || team->rank() == 0;
  const std::string text = zarr::module().metadata_text(metadata);
  if (team != nullptr)
    team->agree(ranks::Topic::save, "folder, type, shape, chunks and codec", path.string() + text);
  if (leads) draft.create(path);
  if (team != nullptr) {
    const std::string address = team->meet(ranks::Topic::save, leads ? draft.address() : "")[0];
    if (!leads) draft.join(path, address);
  }
  write_chunks(draft, a, metadata, run, label);
  if (!leads) draft.finish();
  if (team != nullptr) team->meet(ranks::Topic::save);
  if (!leads) return;
  // Last, so that what a killed process leaves behind is no array.
  draft.write("zarr.json", std::as_bytes(std::span(text)));
  draft.finish();
  draft.commit();
}

}  // namespace

void functions::save_zarr(const fs::path& path, const Array& a, const ZarrOptions& options,
                          const RunOptions& run) {
  graph::require_readable("save_zarr", graph::node_of(a));
  exec::check_options("save_zarr", run);
  // After a failure it is removed only once all ranks have stopped writing to it.
  zarr::DraftFolder draft;
  const auto write = [&] {
    io::naming_file("save_zarr", path, [&](const std::string& label) {
      save(draft, path, a, metadata_for(a, options), run, label);
    });
  };
  ranks::Team* const team = ranks::Team::current();
  team != nullptr ? team->together(write) : write();
}

}  // namespace ingot
