// Threads share the groups of lines or, if the lines are long, the blocks of each.
#include "jit/cpu/schedules/transform/transform.hpp"

#include <cmath>

#include "jit/cpu/schedules/transform/group.hpp"

namespace ingot::cpu {
namespace {

using transforms::Constants;
using transforms::Group;

// Beyond this, a thread would not keep its scratch, and threads had better share a line.
constexpr dim_t most_private_bytes = dim_t{4} << 20;
// The instructions for each element and each doubling of the length.
constexpr double work_per_level = 5;

// The axis that groups lie along comes last.
jit::Axes axes_of_lines(const jit::Kernel& kernel, const jit::Geometry& geometry) {
  jit::Axes axes = collapse(geometry.kept);
  if (axes.empty()) axes.push_back(unit_axis(kernel));
  auto* const best = axes.begin() + best_lane_axis(kernel, axes);
  std::rotate(best, best + 1, axes.end());
  return axes;
}

// Scratch of any size.
class Loan {
 public:
  Loan(jit::Backend& backend, dim_t bytes) {
    if (bytes < most_private_bytes) {
      small_.emplace(bytes);
    } else {
      large_ = backend.allocate(bytes);
    }
  }

  Place place() const { return place_of(small_ ? small_->data() : large_->host()); }

 private:
  std::optional<Scratch> small_;
  std::shared_ptr<jit::Memory> large_;
};

class TransformLaunch final : public jit::Launch {
 public:
  TransformLaunch(const jit::Kernel& kernel, const jit::Geometry& geometry, jit::Backend& backend)
      : kernel_(kernel),
        backend_(backend),
        axes_(axes_of_lines(kernel, geometry)),
        group_(kernel, geometry, axes_.back()),
        routines_(group_.routines()),
        room_bytes_(group_.room_bytes()),
        per_row_(ceil_div(axes_.back().extent, group_.most_lines())),
        groups_(volume(axes_) / axes_.back().extent * per_row_),
        elements_(volume(axes_) * group_.plan().dft.length),
        work_(static_cast<double>(elements_) *
              (static_cast<double>(kernel.body.code.size()) +
               work_per_level * std::log2(2 * group_.plan().dft.length) *
                   (group_.plan().convolves() ? 2 : 1))) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    for (const Routine* routine : routines_) routine->prepare(run.executor, elements_ / 8);
    const int workers = workers_for(work_);
    std::optional<Loan> loan(std::in_place, backend_, room_bytes_);
    const Group::Room room{run, shares_lines(workers) ? workers : 1, loan->place()};
    const std::shared_ptr<const Constants> constants = group_.constants(room);
    const Cursor origin(kernel_, arguments);
    if (room.workers == workers) {
      for (dim_t number = 0; number < groups_; ++number)
        run_group(room, *constants, origin, number);
    } else {
      loan.reset();
      const auto work = [&](Tasks& tasks) {
        const Loan own(backend_, room_bytes_);
        while (const auto number = tasks.next())
          run_group({run, 1, own.place()}, *constants, origin, *number);
      };
      share(groups_, workers, std::cref(work));
    }
    return routines_.front()->executor_name(run.executor);
  }

  dim_t scratch_bytes() const override {
    const int workers = is_worth_sharing(work_) ? threads() : 1;
    return group_.constant_bytes() + (shares_lines(workers)
                                          ? room_bytes_ + workers * group_.worker_bytes()
                                          : std::min<dim_t>(workers, groups_) * room_bytes_);
  }

 private:
  bool shares_lines(int workers) const {
    const jit::fourier::Dft& dft = group_.plan().dft;
    return dft.split < dft.length && (room_bytes_ > most_private_bytes || groups_ < 2 * workers);
  }

  void run_group(const Group::Room& room, const Constants& constants, Cursor at,
                 dim_t number) const {
    const dim_t first = number % per_row_ * group_.most_lines();
    at.advance(axes_.back(), first);
    number /= per_row_;
    for (std::size_t axis = axes_.size() - 1; axis-- > 0; number /= axes_[axis].extent)
      at.advance(axes_[axis], number % axes_[axis].extent);
    group_.run(room, constants, at, std::min(group_.most_lines(), axes_.back().extent - first));
  }

  const jit::Kernel& kernel_;
  jit::Backend& backend_;
  jit::Axes axes_;
  Group group_;
  std::vector<const Routine*> routines_;
  dim_t room_bytes_;
  dim_t per_row_;
  dim_t groups_;
  dim_t elements_;
  double work_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_transform(const jit::Kernel& kernel,
                                                const jit::Geometry& geometry,
                                                jit::Backend& backend) {
  return std::make_unique<TransformLaunch>(kernel, geometry, backend);
}

}  // namespace ingot::cpu
