// Iteration until a condition fails: a work-item per line. After a launch's share of steps, the
// unfinished lines append themselves to a list. The next launch runs only those, so its work-items
// are all busy, and the fewer they are, the more steps it takes.
#include "jit/opencl/patterns/loops/pace.hpp"

namespace ingot::opencl {
namespace loops {
namespace {

class Iterate final : public Schedule {
 public:
  explicit Iterate(const Problem& problem)
      : problem_(problem),
        loop_(problem.kernel.loop),
        types_(loop_.state_types()),
        pace_(problem, instructions_of(loop_.condition) + instructions_of(loop_.step),
              2 * entry_words()),
        entry_{"iterate",
               {"earlier", "unfinished", "tally"},
               {"first", "count", "pitch", "steps", "is_first", "is_last"},
               group_size_for(problem)} {}

  void write(SourceWriter& source) const override {
    source.entry_point(entry_, [&] {
      source.touch_constants();
      source.block("if (item < count)", [&] { write_line(source); });
    });
  }

  // The limit is not known before the run.
  dim_t scratch_words() const override { return 2 * list_words() + 1; }

  void enqueue(Enqueuer& enqueuer) const override {
    const dim_t limit = std::max<dim_t>(enqueuer.scalar(loop_.limit), 1);
    const auto scratch = [&](dim_t words) {
      return pace_.is_short(limit) ? nullptr : enqueuer.scratch(words);
    };
    cl_mem earlier = scratch(list_words());
    cl_mem unfinished = scratch(list_words());
    cl_mem tally = scratch(1);
    in_parts(volume(problem_.geometry.kept), pace_.batch(limit), [&](dim_t first, dim_t count) {
      for (dim_t left = limit; count > 0;) {
        const dim_t steps = std::min(left, pace_.most_steps(count));
        const bool is_last = steps == left;
        if (enqueuer.has_launched()) enqueuer.poll();
        if (!is_last) enqueuer.clear(tally, 1);
        enqueuer.launch(entry_, count, {earlier, unfinished, tally},
                        {first, count, pace_.long_batch(), steps, left == limit, is_last});
        count = is_last ? 0 : enqueuer.read(tally);
        left -= steps;
        std::swap(earlier, unfinished);
      }
    });
  }

 private:
  // An entry of a list is a line's state, and then its number in the batch.
  Types entry_types() const {
    Types types = types_;
    types.push_back(ir::Type::i32);
    return types;
  }
  dim_t entry_words() const { return std::ssize(entry_types()); }
  dim_t list_words() const { return pace_.long_batch() * entry_words(); }

  void write_line(SourceWriter& source) const {
    source.line("const uint line = is_first ? item : {};",
                saved(entry_types(), "earlier", "item").back());
    source.locate_kept("first + line");
    const Names feeds = source.feeds();
    const Names state = source.variables("state", types_, Names(types_.size(), "0"));
    source.block("if (is_first)", [&] { source.assign(state, source.call(loop_.start, feeds)); });
    source.block("else", [&] { source.assign(state, saved(types_, "earlier", "item")); });
    source.line("int left = steps;");
    source.block("for (; left > 0; --left)", [&] {
      source.line("if (!{}) break;", source.call(loop_.condition, state + feeds)[0]);
      source.assign(state, source.call(loop_.step, state + feeds));
    });
    source.block("if (left > 0 || is_last)",
                 [&] { source.write_stores(source.call(loop_.finish, state + feeds)); });
    source.block("else", [&] {
      source.line("const uint place = atomic_add((volatile __global uint*)tally, 1u);");
      save(source, entry_types(), "unfinished", "place", state + Names{"line"});
    });
  }

  Problem problem_;
  const jit::Loop& loop_;
  Types types_;
  Pace pace_;
  EntryPoint entry_;
};

}  // namespace
}  // namespace loops

std::unique_ptr<Schedule> iterate_schedule(const Problem& problem) {
  return std::make_unique<loops::Iterate>(problem);
}

}  // namespace ingot::opencl
