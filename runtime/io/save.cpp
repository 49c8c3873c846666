// Writing an array to a file.
#include "ingot/npy.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/plan/evaluate.hpp"
#include "runtime/stream/watch.hpp"

namespace ingot {
namespace {

class FileSink final : public stream::Sink {
 public:
  FileSink(const io::OutputFile& file, dim_t start, dim_t bytes)
      : Sink(bytes), file_(file), start_(start) {}

  void write(dim_t offset, std::span<const std::byte> bytes) const override {
    file_.write(start_ + offset, bytes);
  }
  bool is_sequential() const override { return file_.is_sequential(); }

 private:
  const io::OutputFile& file_;
  dim_t start_;
};

void save(std::string_view operation, const std::filesystem::path& path, const std::string& header,
          const Array& a, const RunOptions& run) {
  stream::check_options(operation, run);
  io::naming_file(operation, path, [&](const std::string& /*label*/) {
    const dim_t bytes = a.size() * size_of(a.dtype());
    io::OutputFile file(path);
    file.reserve(std::ssize(header) + bytes);
    file.write(0, std::as_bytes(std::span(header)));
    if (bytes > 0) plan::save(a, std::make_shared<FileSink>(file, std::ssize(header), bytes), run);
    stream::check_stop(run);
    file.commit();
  });
}

}  // namespace

void save_npy(const std::filesystem::path& path, const Array& a, const RunOptions& run) {
  if (a.dtype() == bf16) {
    ops::reject("save_npy",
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
