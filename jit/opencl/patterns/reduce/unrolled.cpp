// With a short row's extents in the source, its lanes are registers and nothing is guarded. The
// body runs once, however many passes there are.
#include "jit/opencl/patterns/reduce/blocks.hpp"

namespace ingot::opencl::reductions {
namespace {

class UnrolledBlocks final : public Blocks {
 public:
  explicit UnrolledBlocks(const Problem& problem) : Blocks(problem, problem.group_size(), 1) {}

 private:
  void write_tasks(SourceWriter& source) const override {
    write_task(source, "item", [&] {
      write_summary(source, write_passes(source, problem().kernel.reducer, write_feeds(source)));
    });
  }

  // A strip for each line along the last axis, or for each part of one.
  std::vector<Names> write_feeds(SourceWriter& source) const {
    const jit::Axes& inner = problem().geometry.inner;
    const dim_t line = inner.back().extent, most = longest_strip(problem());
    const dim_t width = vector_width(problem(), inner.back(), std::min(line & -line, most));
    const Types types = feed_types(problem().kernel);
    std::vector<Names> feeds;
    while (std::ssize(feeds) < volume(inner)) {
      const dim_t first = std::ssize(feeds), size = std::min(most, line - first % line);
      for (dim_t i = 0; i < size; ++i)
        feeds.push_back(source.variables("feed", types, Names(types.size(), "0")));
      source.block("", [&] {
        dim_t rest = first;
        for (std::size_t axis = inner.size(); axis-- > 0; rest /= inner[axis].extent)
          source.line("const long i{} = {};", axis, rest % inner[axis].extent);
        const std::vector<Names> fed =
            run_strip(source, {'i', inner.size() - 1, size / width, std::to_string(width), width});
        for (std::size_t i = 0; i < fed.size(); ++i)
          source.assign(feeds[as_size(first) + i], fed[i]);
      });
    }
    return feeds;
  }
};

}  // namespace

std::unique_ptr<Schedule> unrolled_blocks(const Problem& problem) {
  return std::make_unique<UnrolledBlocks>(problem);
}

}  // namespace ingot::opencl::reductions
