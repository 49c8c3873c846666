// The file that a save writes, in any format, alone or together with other ranks.
#pragma once

#include <functional>
#include <vector>

#include "ingot/array.hpp"
#include "ingot/run.hpp"
#include "runtime/io/draft.hpp"
#include "runtime/io/output_stream.hpp"

namespace ingot::ranks {
class Team;
}  // namespace ingot::ranks

namespace ingot::io {

/// The leader lays the file out, then every rank calls `share` and writes each array.
class Output {
 public:
  /// `elements` is how many all the arrays have.
  Output(const std::filesystem::path& path, std::string label, dim_t elements,
         const RunOptions& run, ranks::Team* team);

  bool leads() const;
  const std::string& label() const { return label_; }
  const RunOptions& run() const { return run_; }
  const storage::Sink& file() const;
  /// Throws FileProblem if the path is a stream, which has no draft.
  int descriptor() const;

  /// For the leader: a full disk then shows before any work is done.
  void set_size(dim_t bytes);
  /// Lets the other ranks write.
  void share();
  /// Gives every rank's note, the leader's first.
  std::vector<std::string> meet(std::string_view note = {}) const;

  void write(dim_t offset, std::string_view bytes) const;
  /// Computes the elements into the file from there on.
  void write(dim_t offset, const Array& a);
  /// Computes them into the sink, with its offsets moved by `start`. It may throw FileProblem.
  void compute(const Array& a, const storage::Sink& sink, dim_t start = 0);
  /// For any other way to write an array: gives `save` the options that report its progress.
  void watch(const Array& a, const std::function<void(const RunOptions&)>& save);

  /// Puts the file in place, once every rank has written and flushed.
  void commit();

 private:
  RunOptions options_for(const Array& a) const;

  std::string label_;
  const RunOptions& run_;
  ranks::Team* team_;
  Draft draft_;
  std::optional<OutputStream> stream_;
  Progress elements_;
};

/// Checks the arguments, and commits what `write` makes. Ranks must agree on `layout`, which should
/// hold all that decides where a byte goes.
void save_file(std::string_view operation, const std::filesystem::path& path,
               std::span<const Array> arrays, const std::string& layout, const RunOptions& run,
               const std::function<void(Output&)>& write);

}  // namespace ingot::io
