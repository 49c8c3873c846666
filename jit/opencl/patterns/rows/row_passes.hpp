// A reduction of a work-group's rows, whose feeds wait in shared memory.
#pragma once

#include <deque>

#include "jit/opencl/patterns/reduce/passes.hpp"
#include "jit/opencl/patterns/rows/layout.hpp"

namespace ingot::opencl::rows {

void write_barrier(SourceWriter& source, bool is_local);

class RowPasses final : private reductions::SharedPasses {
 public:
  /// Takes its shared arrays from the arena.
  RowPasses(const jit::Kernel& kernel, const Layout& layout, Arena& arena, bool is_local);

  /// Puts the feeds of a work-item's strip where the lanes find them.
  void write_feeds(SourceWriter& source, const std::vector<Names>& feeds) const;
  /// Folds the feeds of all rows, up to the barrier after which `write_results` may run.
  void write_summaries(SourceWriter& source);
  /// The results of row `lid`.
  Names write_results(SourceWriter& source) const;

 private:
  Names shared_arrays(SourceWriter& source, const Types& types, dim_t length) override;
  void barrier(SourceWriter& source) override { write_barrier(source, is_local_); }
  void each_lane(SourceWriter& source, const Writer& inside) override;
  std::vector<Names> fold(SourceWriter& source, const jit::Pass& pass,
                          const Names& context) override;
  void each_slot(SourceWriter& source, const Writer& inside) override;
  void finish(SourceWriter& source, const Names& summary) override;

  dim_t slots() const { return layout_.rows() * layout_.blocks; }
  void each(SourceWriter& source, std::string_view name, dim_t count, const Writer& inside) const;
  void write_block(SourceWriter& source) const;

  const jit::Reducer& reducer_;
  const Layout& layout_;
  bool is_local_;
  Names feeds_;
  Names summaries_;
  // Those that the passes have not asked for yet.
  std::deque<Names> arrays_;
};

}  // namespace ingot::opencl::rows
