// The passes over one block, in the order of jit/kernel/reducer.hpp.
#pragma once

#include "jit/opencl/source/source.hpp"

namespace ingot::opencl::reductions {

/// Up to here, sixteen work-items would spend longer merging their lanes than filling them.
inline constexpr dim_t longest_short_row = 32;

/// Merges the first `lanes` lanes, each `lane_at(its number)`, and concludes the pass over the
/// block at `first` of `length`.
Names write_conclusion(SourceWriter& source, const jit::Pass& pass, const Names& context,
                       std::string_view lanes,
                       const std::function<Names(std::string_view)>& lane_at);

/// A block's summary, given a way to run a pass with a context and conclude it.
Names write_passes(SourceWriter& source, const jit::Reducer& reducer,
                   const std::function<Names(const jit::Pass&, const Names&)>& run);
/// The summary of a whole row whose feeds are at hand, with every step written out.
Names write_passes(SourceWriter& source, const jit::Reducer& reducer,
                   const std::vector<Names>& feeds);

/// Passes that a work-group runs over several blocks, its *slots*. The lanes are spread over its
/// work-items, and meet in memory that they share. Then one work-item merges each block's, which
/// costs less than a barrier for each level.
class SharedPasses {
 public:
  SharedPasses(const jit::Reducer& reducer, dim_t slots, dim_t lanes)
      : reducer_(reducer), slots_(slots), lanes_(lanes) {}
  virtual ~SharedPasses() = default;

  /// The shared bytes that a slot takes at most.
  static dim_t bytes_per_slot(const jit::Reducer& reducer);
  /// Calls `take(types, length)` for each set of shared arrays that `write` will ask for.
  void each_array(const std::function<void(const Types&, dim_t)>& take) const;

  void write(SourceWriter& source);

 protected:
  virtual Names shared_arrays(SourceWriter& source, const Types& types, dim_t length) = 0;
  virtual void barrier(SourceWriter& source) = 0;
  /// Runs `inside` on each work-item that has lanes, with their `slot` and the first one, `lane`.
  virtual void each_lane(SourceWriter& source, const Writer& inside) = 0;
  /// There, folds the elements of that lane and of the next few that it has. Returns their states.
  virtual std::vector<Names> fold(SourceWriter& source, const jit::Pass& pass,
                                  const Names& context) = 0;
  /// Runs `inside` on one work-item for each `slot`, with its block's `first` and `length`.
  virtual void each_slot(SourceWriter& source, const Writer& inside) = 0;
  /// There, disposes of the block's summary.
  virtual void finish(SourceWriter& source, const Names& summary) = 0;

 private:
  // Odd, so that neither lanes nor slots share a memory bank.
  dim_t pitch() const { return slots_ | 1; }
  Names lane_at(const Names& lanes, std::string_view lane) const;
  void write_fold(SourceWriter& source, const jit::Pass& pass, const Names& lanes,
                  const Names& context);
  void write_retry(SourceWriter& source, const jit::Retry& retry, const Names& summaries);
  Names conclude(SourceWriter& source, const jit::Pass& pass, const Names& lanes,
                 const Names& context) const;
  bool ends_with(const jit::Pass& pass) const;

  const jit::Reducer& reducer_;
  dim_t slots_;
  dim_t lanes_;
};

}  // namespace ingot::opencl::reductions
