// How a loop is cut into launches of bounded length, and where its state waits between them.
//
// A *line* is one kept position, with a state of its own. A *batch* is as many lines as one launch
// takes. It runs to its end, in one launch or several, before the next batch starts.
#pragma once

#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl::loops {

class Pace {
 public:
  /// A step costs `instructions`, and a line keeps `line_words` of scratch between launches.
  Pace(const Problem& problem, dim_t instructions, dim_t line_words);

  /// Whether a batch takes this many steps in one launch, and so needs no scratch.
  bool is_short(dim_t steps) const { return steps <= most_steps(long_batch_); }
  /// The lines in a batch of a loop with this many steps.
  dim_t batch(dim_t steps) const;
  /// The same for any loop that is not short.
  dim_t long_batch() const { return long_batch_; }
  /// The most steps in one launch of this many lines. They fit an `int`.
  dim_t most_steps(dim_t lines) const;

 private:
  dim_t lines_;
  // Of all lines together, and of any one of them.
  dim_t steps_per_launch_;
  dim_t steps_per_line_;
  dim_t long_batch_;
};

/// Roughly the instructions that one call runs.
dim_t instructions_of(const ir::Program& function);

/// Groups are small, since lines may be few, and a group lasts as long as its slowest line.
dim_t group_size_for(const Problem& problem, dim_t local_bytes_per_item = 0);

/// The values that a scratch buffer holds for one line. Each field has `pitch` words, one a line,
/// so that neighbours touch neighbouring addresses.
Names saved(const Types& types, std::string_view buffer, std::string_view line);
void save(SourceWriter& source, const Types& types, std::string_view buffer, std::string_view line,
          const Names& values);

}  // namespace ingot::opencl::loops
