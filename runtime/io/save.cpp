// Writing an array to a file.
#include <algorithm>

#include "ingot/npy.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/exec/monitor.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/io/destination.hpp"
#include "runtime/io/draft.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/io/output_stream.hpp"
#include "runtime/ranks/team.hpp"

namespace ingot {
namespace {

class FileSink final : public storage::Sink {
 public:
  FileSink(const storage::Sink& file, dim_t start, std::string label)
      : file_(file), start_(start), label_(std::move(label)) {}

  void write(dim_t offset, std::span<const std::byte> bytes) const override {
    try {
      file_.write(start_ + offset, bytes);
    } catch (const io::FileProblem& problem) {
      // Converted here, so that other ranks hear of it as an IoError.
      throw IoError(label_ + ": " + problem.what());
    }
  }
  bool is_sequential() const override { return file_.is_sequential(); }

 private:
  const storage::Sink& file_;
  dim_t start_;
  std::string label_;
};

void write_elements(const storage::Sink& file, dim_t start, const Array& a, const RunOptions& run,
                    const std::string& label) {
  if (a.size() > 0) evaluator::save(a, std::make_shared<FileSink>(file, start, label), run);
  exec::check_stop(run);
}

dim_t file_bytes(const std::string& header, const Array& a) {
  return std::ssize(header) + a.size() * size_of(a.dtype());
}

void write_whole(const storage::Sink& file, const std::string& header, const Array& a,
                 const RunOptions& run, const std::string& label) {
  file.write(0, std::as_bytes(std::span(header)));
  write_elements(file, std::ssize(header), a, run, label);
}

// Rank 0 makes the new file, and puts it in place once the others have written and flushed.
void save_together(ranks::Team& team, const std::filesystem::path& path, const std::string& header,
                   const Array& a, const RunOptions& run, const std::string& label) {
  team.agree(ranks::Topic::save, "file, type and shape", path.string() + header);
  const auto meet = [&](std::string_view note = {}) { return team.meet(ranks::Topic::save, note); };
  const bool leads = team.rank() == 0;
  io::Draft draft;
  if (leads) {
    const io::Destination destination = io::find_destination(path);
    if (destination.is_stream()) {
      throw io::FileProblem(
          "it is a descriptor, a pipe or a device, which ranks cannot write together");
    }
    draft.create(destination);
    draft.reserve(file_bytes(header, a));
    draft.set_length(file_bytes(header, a));
    draft.write(0, std::as_bytes(std::span(header)));
  }
  // A name would outlast a killed job, so the draft gets one only if some rank cannot do without.
  const std::string address = meet(leads ? draft.address() : "")[0];
  const bool is_open = leads || draft.join_at_address(address);
  if (const auto needs = meet(is_open ? "" : "name");
      std::ranges::find(needs, "name") != needs.end()) {
    const std::string name = meet(leads ? draft.name().string() : "")[0];
    if (!is_open) draft.join_by_name(name);
  }
  write_elements(draft, std::ssize(header), a, run, label);
  if (!leads) draft.finish();
  meet();
  if (leads) draft.commit();
}

void save_alone(const std::filesystem::path& path, const std::string& header, const Array& a,
                const RunOptions& run, const std::string& label) {
  const io::Destination destination = io::find_destination(path);
  if (destination.is_stream()) {
    io::OutputStream stream(destination, run.stop);
    write_whole(stream, header, a, run, label);
    stream.finish();
    return;
  }
  io::Draft draft;
  draft.create(destination);
  draft.reserve(file_bytes(header, a));
  write_whole(draft, header, a, run, label);
  draft.commit();
}

void save(std::string_view operation, const std::filesystem::path& path, const std::string& header,
          const Array& a, const RunOptions& run) {
  graph::require_readable(operation, graph::node_of(a));
  exec::check_options(operation, run);
  if (ranks::Team* const team = ranks::Team::current()) {
    team->together([&] {
      io::naming_file(operation, path, [&](const std::string& label) {
        save_together(*team, path, header, a, run, label);
      });
    });
    return;
  }
  io::naming_file(operation, path,
                  [&](const std::string& label) { save_alone(path, header, a, run, label); });
}

}  // namespace

void save_npy(const std::filesystem::path& path, const Array& a, const RunOptions& run) {
  if (a.dtype() == bf16) {
    reject("save_npy",
           "'{}': the format has no bf16; save a.astype(f32), which is exact, or the bits as "
           "bitcast(a, u16)",
           path.string());
  }
  save("save_npy", path, io::npy_header_bytes(a.dtype(), a.shape()), a, run);
}

void save_raw(const std::filesystem::path& path, const Array& a, const RunOptions& run) {
  save("save_raw", path, {}, a, run);
}

}  // namespace ingot
