// All the passes of a transform, for a *group* of lines.
//
// Either the lanes lie *across* the lines, which are then the columns of one block. Or each line is
// a matrix: the early passes take its columns a block at a time, each block is transposed, and the
// late passes take the columns of that. A long line is thus read and written twice.
#pragma once

#include "jit/cpu/schedules/transform/columns.hpp"
#include "jit/cpu/threads.hpp"

namespace ingot::cpu::transforms {

/// Who works on a group.
struct Crew {
  Worker& leader;
  int workers;
  /// Of `Dft::matrix_bytes`.
  Place matrix;
  jit::Watcher* watcher;
};

/// How the lanes lie.
struct Layout {
  /// The number of early passes, or 0 for lanes across the lines.
  std::size_t early;
  /// The most lines in a group.
  dim_t lines;

  bool is_across() const { return early == 0; }
};

class Dft {
 public:
  struct Tables {
    Columns::Tables early;
    Columns::Tables late;
    /// For the transposition.
    std::vector<dim_t> early_results;
    std::vector<dim_t> late_rows;
  };

  Dft(const jit::Kernel& kernel, const fourier::Dft& plan, ir::Type type, Layout layout,
      Form source, Target target, Fetch fetch);

  dim_t worker_bytes() const { return prime_bytes_ + block_bytes_; }
  dim_t matrix_bytes() const;
  dim_t table_bytes() const;
  Tables make_tables() const;
  void list_routines(std::vector<const Routine*>& routines) const;

  /// `from` and `to` may be the same.
  void run(const Tables& tables, const Lines& from, const Lines& to, dim_t lines,
           const Crew& crew) const;

 private:
  Lines block_of(const Columns& columns, const Worker& worker) const;
  Lines late_block(const Crew& crew, dim_t number) const;
  void fetch_rows(const Lines& block, std::span<const dim_t> rows) const;
  template <class Run>
  void each_block(dim_t count, const Crew& crew, Run run) const;

  ir::Type type_;
  dim_t length_;
  Layout layout_;
  Columns early_;
  std::optional<Columns> late_;
  /// Whether the late passes leave the matrix unwritten, so that it need not go back to memory.
  bool spares_matrix_;
  dim_t early_plane_;
  dim_t late_plane_ = 0;
  dim_t prime_bytes_;
  dim_t block_bytes_;
};

/// The layout that wastes the fewest lanes on so many lines. `are_adjacent` if they lie closer
/// together than their elements do.
Layout layout_for(const fourier::Dft& plan, ir::Type type, dim_t lines, bool are_adjacent);

}  // namespace ingot::cpu::transforms
