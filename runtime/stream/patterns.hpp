// How each pattern carries its state from one window to the next.
#pragma once

#include "runtime/stream/streamer.hpp"

namespace ingot::stream {

/// A reduction's box has the whole inner axis.
void run_reduce(Streamer& streamer, Job& job, const Box& box, const Places& writes);

/// Writes the unrounded summaries of a subtree of a reduction, and the stores on the way.
void summarise(Streamer& streamer, Job& job, const Box& subtree, const Places& stores,
               const Places& summaries);

/// A scan's box has the positions whose results are wanted.
void run_scan(Streamer& streamer, Job& job, const Box& box, const Places& writes);

}  // namespace ingot::stream
