// Writing an array to a file.
#include "ingot/npy.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/io/output.hpp"

namespace ingot {
namespace {

void save(std::string_view operation, const std::filesystem::path& path, const std::string& header,
          const Array& a, const RunOptions& run) {
  io::save_file(operation, path, std::span(&a, 1), header, run, [&](io::Output& output) {
    if (output.leads()) {
      output.set_size(std::ssize(header) + a.size() * size_of(a.dtype()));
      output.write(0, header);
    }
    output.share();
    output.write(std::ssize(header), a);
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
