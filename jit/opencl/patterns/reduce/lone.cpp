// One work-item keeps all the lanes of a block in a private array.
#include "jit/opencl/patterns/reduce/blocks.hpp"

namespace ingot::opencl::reductions {
namespace {

using jit::block_lanes;
using jit::Pass;

class LoneBlocks final : public Blocks {
 public:
  LoneBlocks(const Problem& problem, bool vectors)
      : Blocks(problem,
               vectors ? std::min(problem.group_size(), block_lanes) : problem.group_size(), 1),
        vectors_(vectors) {}

 private:
  void write_tasks(SourceWriter& source) const override {
    source.touch_constants();
    write_task(source, "item", [&] {
      write_summary(source, write_passes(source, problem().kernel.reducer,
                                         [&](const Pass& pass, const Names& context) {
                                           return write_pass(source, pass, context);
                                         }));
    });
  }

  Names write_pass(SourceWriter& source, const Pass& pass, const Names& context) const {
    const std::string used =
        fmt::format(fmt::runtime(vectors_ ? "{}" : "min(length, {})"), block_lanes);
    const Names lanes = source.arrays("__private", "lanes", pass.start.result_types(), block_lanes);
    source.block(fmt::format("for (int j = 0; j < {}; ++j)", used),
                 [&] { source.assign(at(lanes, "j"), source.call(pass.start, {})); });
    source.block("", [&] { write_lanes(source, pass, lanes, context); });
    return write_conclusion(source, pass, context, used,
                            [&](auto lane) { return at(lanes, lane); });
  }

  void write_lanes(SourceWriter& source, const Pass& pass, const Names& lanes,
                   const Names& context) const {
    source.line("int i = 0;");
    if (vectors_) {
      source.block(fmt::format("for (; i + {0} <= length; i += {0})", block_lanes), [&] {
        source.block("", [&] {
          source.locate_inner("first + i");
          source.prefetch_inputs();
        });
        source.line("#pragma clang loop vectorize(assume_safety) vectorize_width({})", block_lanes);
        source.block(fmt::format("for (int j = 0; j < {}; ++j)", block_lanes),
                     [&] { write_update(source, pass, at(lanes, "j"), context, "i + j"); });
      });
    }
    source.block("for (; i < length; ++i)", [&] {
      write_update(source, pass, at(lanes, fmt::format("i & {}", block_lanes - 1)), context, "i");
    });
  }

  bool vectors_;
};

}  // namespace

std::unique_ptr<Schedule> lone_blocks(const Problem& problem, bool vectors) {
  return std::make_unique<LoneBlocks>(problem, vectors);
}

}  // namespace ingot::opencl::reductions
