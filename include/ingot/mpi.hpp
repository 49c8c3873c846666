// One expression on many machines, with the bits of one process. Link ingot::mpi.
#pragma once

#include <mpi.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

#include "ingot/eval.hpp"
#include "ingot/zarr.hpp"

namespace ingot::ranks {
class Team;
}  // namespace ingot::ranks

namespace ingot::mpi {

/// One rank's rows of an array.
struct Rows {
  /// The number of the first, in the whole array.
  dim_t first = 0;
  /// An ordinary array on the CPU. It may have no rows.
  Array values;
};

/// Processes that share evaluations. Every rank must make the same calls in the same order, on
/// expressions that it built in the same way; only `rank`, `size` and `progress_bar` are local.
/// A call returns on every rank, or throws the same error on every rank.
class Team {
 public:
  /// All the processes that mpirun started. If the program has not initialised MPI, this does, and
  /// MPI is finalised at exit.
  INGOT_API Team();
  /// The ranks of a communicator, of which the team uses a duplicate. MPI must have been
  /// initialised with MPI_THREAD_FUNNELED or more.
  INGOT_API explicit Team(MPI_Comm communicator);
  /// A team cannot be copied or moved.
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  /// Waits for the other ranks. Any that are in another call get an error.
  INGOT_API ~Team();

  /// This process's number, from 0 to `size() - 1`.
  [[nodiscard]] INGOT_API int rank() const;
  /// The number of ranks.
  [[nodiscard]] INGOT_API int size() const;

  /// Runs `body` on every rank and gives its result. All that it evaluates or saves on this thread
  /// is shared by the ranks, and an exception from it on any rank is thrown on all.
  template <class Body>
  auto together(Body&& body) -> std::invoke_result_t<Body&> {
    using Result = std::invoke_result_t<Body&>;
    if constexpr (std::is_void_v<Result>) {
      run_together(std::ref(body));
    } else {
      std::optional<Result> result;
      run_together([&] { result.emplace(body()); });
      return std::move(*result);
    }
  }

  /// Each rank computes its share, and all end with the whole results.
  void eval(std::span<const Array> arrays, const RunOptions& run = {}) {
    together([&] { ingot::eval(arrays, run); });
  }
  void eval(std::initializer_list<Array> arrays, const RunOptions& run = {}) {
    eval(std::span(arrays.begin(), arrays.size()), run);
  }
  /// The same for one array, which is returned.
  Array eval(const Array& a, const RunOptions& run = {}) {
    eval(std::span(&a, 1), run);
    return a;
  }

  /// Each rank writes its share of one file, which replaces the previous one when all are done.
  INGOT_API void save_npy(const std::filesystem::path& path, const Array& a,
                          const RunOptions& run = {});
  /// The same for one Zarr array, in a folder that all ranks see.
  INGOT_API void save_zarr(const std::filesystem::path& path, const Array& a,
                           const ZarrOptions& options = {}, const RunOptions& run = {});

  /// The ranks' arrays, concatenated along axis 0 in rank order. Each stays where it is, so only
  /// this team can evaluate what is built on the result.
  INGOT_API Array join(const Array& own);
  /// Evaluates `a` into such an array: each rank computes and keeps only some rows.
  INGOT_API Array distribute(const Array& a, const RunOptions& run = {});
  /// The same, but gives this rank's rows.
  INGOT_API Rows own_rows(const Array& a, const RunOptions& run = {});

  /// A bar that rank 0 draws if its stderr, or that of the mpirun beside it, is a terminal.
  [[nodiscard]] INGOT_API std::function<void(Progress)> progress_bar(std::string label = {}) const;

 private:
  INGOT_API void run_together(const std::function<void()>& body);

  std::unique_ptr<ranks::Team> team_;
};

}  // namespace ingot::mpi
