// The public face of a team. How the work is shared is in runtime/ranks.
#include <unistd.h>

#include <cstdlib>

#include "ingot/mpi.hpp"
#include "ingot/npy.hpp"
#include "runtime/io/progress_bar.hpp"
#include "runtime/mpi/network.hpp"
#include "runtime/ranks/rows.hpp"

namespace ingot::mpi {
namespace {

// mpirun gives each rank a pipe for stderr, and copies from it to its own.
bool launcher_shows_stderr() {
  if (std::getenv("OMPI_COMM_WORLD_RANK") == nullptr) return false;
  std::error_code ignored;
  const std::string shown =
      std::filesystem::read_symlink("/proc/" + std::to_string(getppid()) + "/fd/2", ignored);
  return shown.starts_with("/dev/pts/") || shown.starts_with("/dev/tty");
}

}  // namespace

Team::Team() : Team(world()) {}
Team::Team(MPI_Comm communicator)
    : team_(std::make_unique<ranks::Team>(network_on(communicator))) {}
Team::~Team() = default;

int Team::rank() const { return team_->rank(); }
int Team::size() const { return team_->size(); }

void Team::run_together(const std::function<void()>& body) { team_->together(body); }

void Team::save_npy(const std::filesystem::path& path, const Array& a, const RunOptions& run) {
  together([&] { ingot::save_npy(path, a, run); });
}

void Team::save_zarr(const std::filesystem::path& path, const Array& a, const ZarrOptions& options,
                     const RunOptions& run) {
  together([&] { ingot::save_zarr(path, a, options, run); });
}

Array Team::join(const Array& own) { return ranks::join(*team_, own); }

Array Team::distribute(const Array& a, const RunOptions& run) {
  return ranks::divide(*team_, a, run).whole;
}

Rows Team::own_rows(const Array& a, const RunOptions& run) {
  const ranks::Divided divided = ranks::divide(*team_, a, run);
  return {divided.first_row, divided.own};
}

std::function<void(Progress)> Team::progress_bar(std::string label) const {
  if (rank() != 0) return [](Progress) {};
  return launcher_shows_stderr() ? io::drawn_bar(std::move(label))
                                 : ingot::progress_bar(std::move(label));
}

}  // namespace ingot::mpi
