// A work-group takes a square of positions. It reads the crossed inputs with neighbouring
// work-items along the crossing axis, and does all else with neighbours along the last.
#include "jit/opencl/patterns/map/forms.hpp"

namespace ingot::opencl::maps {
namespace {

constexpr dim_t longest_side = 64;
constexpr dim_t shortest_side = 16;
// A compute unit then holds several work-groups, so that some load while others store.
constexpr dim_t most_tile_bytes = 24 << 10;
constexpr dim_t most_staged_together = 16;
constexpr dim_t longest_edge_strip = 4;

class TiledMap final : public Schedule {
 public:
  TiledMap(const Problem& problem, const Walk& walk, std::size_t crossing, dim_t side)
      : problem_(problem),
        walk_(walk),
        down_(crossing),
        across_(walk.last()),
        side_(side),
        entry_{.name = "map_tiles",
               .words = {"first", "tiles_across", "tiles_down"},
               .group_size = std::min(problem.group_size(), side * side),
               .divisors = {"tiles_across", "tiles_down"}} {}

  void write(SourceWriter& source) const override {
    source.entry_point(entry_, [&] {
      write_corner(source);
      source.line("const int x = lid & {}, y = (uint)lid / {};", side_ - 1, side_);
      Names tiles(problem_.kernel.inputs.size());
      for (std::size_t i = 0; i < tiles.size(); ++i) {
        if (is_crossed(problem_, walk_, i)) tiles[i] = write_staging(source, i);
      }
      source.barrier();
      write_strips(source, across_, down_, longest_strip(problem_), [&](const Strip& strip) {
        std::vector<Names> inputs(tiles.size());
        for (std::size_t i = 0; i < tiles.size(); ++i) {
          if (tiles[i].empty()) inputs[i] = load_strip(source, strip, i);
          for (dim_t j = 0; !tiles[i].empty() && j < strip.count; ++j)
            inputs[i].push_back(staged(tiles[i], strip, j));
        }
        run_strip(source, strip, inputs);
      });
    });
  }

  void enqueue(Enqueuer& enqueuer) const override {
    const jit::Axes& kept = problem_.geometry.kept;
    const dim_t across = ceil_div(kept[across_].extent, side_);
    const dim_t down = ceil_div(kept[down_].extent, side_);
    in_parts(volume(kept) / kept[across_].extent / kept[down_].extent * across * down,
             problem_.units_per_launch(side_ * side_), [&](dim_t first, dim_t tiles) {
               enqueuer.launch(entry_, tiles * entry_.group_size, {}, {first, across, down});
             });
  }

 private:
  // Odd, so that neither a row nor a column shares a memory bank.
  dim_t pitch() const { return side_ + 1; }
  // The lines of a tile that the work-items cover at once.
  dim_t lines() const { return entry_.group_size / side_; }

  void write_corner(SourceWriter& source) const {
    const auto corner = [&](std::size_t axis, const std::string& position, std::string_view tiles) {
      std::string rest = source.divide(fmt::format("tile{}", axis), position, tiles);
      source.line("const long corner{0} = tile{0} * {1};", axis, side_);
      source.line("const int side{0} = min({1} - corner{0}, {2}l);", axis,
                  Signature::extent('k', axis), side_);
      return rest;
    };
    AxisSet others = walk_.axes;
    std::erase_if(others.numbers,
                  [&](std::size_t axis) { return axis == across_ || axis == down_; });
    source.locate(others,
                  corner(down_, corner(across_, "first + group", "tiles_across"), "tiles_down"));
  }

  // Covers the tile with `x` along one axis, and strips that start at `line` along the other. Only
  // a tile at the edge has guards.
  void write_strips(SourceWriter& source, std::size_t near, std::size_t far, dim_t most,
                    const std::function<void(const Strip&)>& inside) const {
    const auto each_strip = [&](dim_t count, const std::string& end, const std::string& room) {
      source.line("#pragma unroll 1");
      source.block(fmt::format("for (int from = 0; {}; from += {})", end, count * lines()), [&] {
        source.line("const int line = from + y;");
        source.line("const long k{0} = corner{0} + x, k{1} = corner{1} + line;", near, far);
        inside({.axis = far, .count = count, .spacing = std::to_string(lines()), .room = room});
      });
    };
    const dim_t count = std::min(most, side_ / lines());
    source.block(fmt::format("if (side{0} == {2} && side{1} == {2})", near, far, side_),
                 [&] { each_strip(count, fmt::format("from < {}", side_), ""); });
    source.block(fmt::format("else if (x < side{})", near), [&] {
      each_strip(std::min(count, longest_edge_strip), fmt::format("from + y < side{}", far),
                 fmt::format("side{} - line", far));
    });
  }

  ir::Type type_of(std::size_t input) const { return problem_.kernel.body.params[input]; }

  std::string write_staging(SourceWriter& source, std::size_t input) const {
    const Names tile = source.arrays("__local", "staged", {type_of(input)}, side_ * pitch());
    write_strips(source, down_, across_, most_staged_together, [&](const Strip& strip) {
      const Names values = load_strip(source, strip, input);
      for (dim_t j = 0; j < strip.count; ++j)
        source.line("{}[(line + {}) * {} + x] = {};", tile[0], j * lines(), pitch(),
                    values[as_size(j)]);
    });
    return tile[0];
  }

  // Nothing has written the cell of a position that does not exist, so that reads the first one's.
  std::string staged(std::string_view tile, const Strip& strip, dim_t number) const {
    std::string distance = std::to_string(number * lines());
    if (!strip.room.empty()) distance = fmt::format("({0} < {1} ? {0} : 0)", distance, strip.room);
    return fmt::format("{}[x * {} + line + {}]", tile, pitch(), distance);
  }

  Problem problem_;
  Walk walk_;
  std::size_t down_;
  std::size_t across_;
  dim_t side_;
  EntryPoint entry_;
};

}  // namespace

std::unique_ptr<Schedule> tiled_map(const Problem& problem, const Walk& walk) {
  const jit::Axes& kept = problem.geometry.kept;
  if (!walk.crossing || !fills_device(problem, volume(kept))) return nullptr;
  Types staged;
  for (std::size_t i = 0; i < problem.kernel.inputs.size(); ++i) {
    if (is_crossed(problem, walk, i)) staged.push_back(problem.kernel.body.params[i]);
  }
  const dim_t shorter = std::min(kept[*walk.crossing].extent, kept[walk.last()].extent);
  const dim_t room = std::min(most_tile_bytes, problem.hardware.local_bytes / 2);
  for (dim_t side = std::min({longest_side, ceil_power_of_two(shorter), problem.group_size()});
       side >= shortest_side; side /= 2) {
    if (side * (side + 1) * bytes_of(staged) <= room)
      return std::make_unique<TiledMap>(problem, walk, *walk.crossing, side);
  }
  return nullptr;
}

}  // namespace ingot::opencl::maps
