// Writing an array to a file.
#include <optional>

#include "ingot/npy.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/plan/evaluate.hpp"
#include "runtime/ranks/team.hpp"
#include "runtime/stream/watch.hpp"

namespace ingot {
namespace {

class FileSink final : public stream::Sink {
 public:
  FileSink(const io::OutputFile& file, dim_t start, dim_t bytes, std::string label)
      : Sink(bytes), file_(file), start_(start), label_(std::move(label)) {}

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
  const io::OutputFile& file_;
  dim_t start_;
  std::string label_;
};

void write_elements(const io::OutputFile& file, dim_t start, const Array& a, const RunOptions& run,
                    const std::string& label) {
  const dim_t bytes = a.size() * size_of(a.dtype());
  if (bytes > 0) plan::save(a, std::make_shared<FileSink>(file, start, bytes, label), run);
  stream::check_stop(run);
}

void begin(io::OutputFile& file, const std::string& header, const Array& a) {
  file.reserve(std::ssize(header) + a.size() * size_of(a.dtype()));
  file.write(0, std::as_bytes(std::span(header)));
}

// Rank 0 makes the new file, and puts it in place once the others have written and flushed.
void save_together(ranks::Team& team, const std::filesystem::path& path, const std::string& header,
                   const Array& a, const RunOptions& run, const std::string& label) {
  team.agree(ranks::Occasion::save, "file, type and shape", path.string() + header);
  const bool leads = team.rank() == 0;
  std::optional<io::OutputFile> file;
  if (leads) {
    std::error_code ignored;
    if (is_other(status(path, ignored)))
      throw io::FileProblem("it is a pipe or a device, which ranks cannot write together");
    begin(file.emplace(path), header, a);
  }
  const std::string draft =
      team.meet(ranks::Occasion::save, leads ? file->draft().string() : "")[0];
  if (!leads) file.emplace(io::OutputFile::Draft{draft});
  write_elements(*file, std::ssize(header), a, run, label);
  if (!leads) file->commit();
  team.meet(ranks::Occasion::save);
  if (leads) file->commit();
}

void save(std::string_view operation, const std::filesystem::path& path, const std::string& header,
          const Array& a, const RunOptions& run) {
  stream::check_options(operation, run);
  if (ranks::Team* const team = ranks::Team::current()) {
    team->together([&] {
      io::naming_file(operation, path, [&](const std::string& label) {
        save_together(*team, path, header, a, run, label);
      });
    });
    return;
  }
  io::naming_file(operation, path, [&](const std::string& label) {
    io::OutputFile file(path);
    begin(file, header, a);
    write_elements(file, std::ssize(header), a, run, label);
    file.commit();
  });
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
