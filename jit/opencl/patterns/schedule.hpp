// How each pattern is cut into OpenCL kernels and launches.
#pragma once

#include "jit/opencl/enqueuer.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl {

/// What a schedule is made for. All of it outlives the schedule.
struct Problem {
  const jit::Kernel& kernel;
  /// Has at least one kept axis.
  const jit::Geometry& geometry;
  const Hardware& hardware;
  const DeviceLimits& limits;
  /// Whether each operand that moves starts on a vector's boundary.
  bool is_aligned = false;

  /// Whether to use the schedule tuned for CPUs. Small problems gain nothing, so they run what a
  /// GPU would.
  bool suits_cpu() const;
  /// Whether neighbours along the last kept axis are closer in memory than along the last inner
  /// one.
  bool is_column_like() const;
  /// Whether they are further apart.
  bool is_row_like() const;
  /// Whether a loop over the body should be unrolled, so that several loads are in flight.
  bool unrolls_loads() const;
  /// The largest work-group whose items may each have this much local memory; 0 if there is none.
  dim_t group_size(dim_t local_bytes_per_item = 0) const;
  /// How many units of work one launch may take, given each one's elements and scratch bytes.
  dim_t units_per_launch(dim_t elements, dim_t scratch_bytes = 0) const;
  /// The scratch bytes that one launch should keep to.
  dim_t scratch_budget() const;
};

/// Whether a function is so short that a loop over it waits on memory.
bool is_light(const ir::Program& function);

class Schedule {
 public:
  virtual ~Schedule() = default;
  virtual void write(SourceWriter& source) const = 0;
  virtual void enqueue(Enqueuer& enqueuer) const = 0;
  /// All that `enqueue` asks of `Enqueuer::scratch` and `Enqueuer::table`.
  virtual dim_t scratch_words() const { return 0; }
};

std::unique_ptr<Schedule> map_schedule(const Problem& problem);
std::unique_ptr<Schedule> reduce_schedule(const Problem& problem);
std::unique_ptr<Schedule> contract_schedule(const Problem& problem);
std::unique_ptr<Schedule> rows_schedule(const Problem& problem);
std::unique_ptr<Schedule> scan_schedule(const Problem& problem);
std::unique_ptr<Schedule> sort_schedule(const Problem& problem);
std::unique_ptr<Schedule> transform_schedule(const Problem& problem);
std::unique_ptr<Schedule> scatter_schedule(const Problem& problem);
std::unique_ptr<Schedule> bins_schedule(const Problem& problem);
std::unique_ptr<Schedule> greatest_schedule(const Problem& problem);
std::unique_ptr<Schedule> compact_schedule(const Problem& problem);
std::unique_ptr<Schedule> recur_schedule(const Problem& problem);
std::unique_ptr<Schedule> iterate_schedule(const Problem& problem);

/// Calls `visit(first, count)` for consecutive parts of [0, total), each of at most `most`.
template <class Visit>
void in_parts(dim_t total, dim_t most, Visit visit) {
  for (dim_t first = 0; first < total; first += std::min(most, total - first)) {
    visit(first, std::min(most, total - first));
  }
}

}  // namespace ingot::opencl
