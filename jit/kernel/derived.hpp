// Kernels that do one part of another kernel's work, so that it can run in tiles or in parts.
//
// A summary or state is stored as one array per field. Where a kernel below has one scalar more
// than the original, that is the last.
#pragma once

#include "jit/kernel/kernel.hpp"

namespace ingot::jit {

/// How the fields of a reducer's summary are stored.
std::vector<ir::Storage> summary_storage(const Kernel& kernel);
/// The same for the body's feeds.
std::vector<ir::Storage> feed_storage(const Kernel& kernel);

/// A reduction whose outputs are unrounded summaries. The extra scalar is the position of
/// its first element in the whole reduction.
Kernel summarising(const Kernel& kernel);

/// A map that writes the kernel's stores, then its feeds.
Kernel staging(const Kernel& kernel);
/// The kernel without its body: the inputs are the feeds that `staging` wrote.
Kernel staged(const Kernel& kernel);

/// A map from two summaries to their merge.
Kernel merging(const Kernel& kernel);
/// A map from a summary to the kernel's outputs. The extra scalar is the number of elements.
Kernel finishing(const Kernel& kernel);
/// A map without inputs that writes a scan's starting state.
Kernel starting(const Kernel& kernel);

/// A scan of one subtree of a longer scan. After the kernel's inputs comes the carry into its root.
/// After its outputs comes the root's total, which means nothing unless the subtree is whole. Both
/// have one element for each line, and [output_begin, output_end) may be empty.
Kernel continuing(const Kernel& kernel);
/// Whether `continuing` made it. Each device's schedule of scans must ask.
bool continues(const Kernel& kernel);

/// For `bins`: a map from two i64 to their sum or, if it `keeps_greatest`, to that.
Kernel adding(const Kernel& kernel);
/// For `compact`: a reduction that counts the kept values, and a map that copies some of them.
Kernel counting(const Kernel& kernel);
Kernel copying(const Kernel& kernel);

/// The kernel's first gather from one of the tables, if it has any.
const ir::Instr* first_gather(const Kernel& kernel, const std::vector<bool>& tables);
/// A map that writes the positions which that gather reads.
Kernel locating(const Kernel& kernel, const ir::Instr& gather);
/// The kernel with one more input in place of that gather.
Kernel without_gather(const Kernel& kernel, const ir::Instr& gather);

}  // namespace ingot::jit
