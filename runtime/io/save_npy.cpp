// Writing an array to a .npy file.
#include <fmt/core.h>

#include "ingot/error.hpp"
#include "ingot/npy.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/io/pieces.hpp"
#include "runtime/ops/arguments.hpp"

namespace ingot {

void save_npy(const std::filesystem::path& path, const Array& a) {
  if (a.dtype() == bf16) {
    ops::reject("save_npy",
                "'{}': the format has no bf16; save a.astype(f32), which is exact, or the bits as "
                "bitcast(a, u16)",
                path.string());
  }
  try {
    const std::string header = io::npy_header_bytes(a.dtype(), a.shape());
    io::OutputFile file(path);
    file.reserve(std::ssize(header) + a.size() * size_of(a.dtype()));
    file.write(std::as_bytes(std::span(header)));
    io::for_each_piece(a, [&](std::span<const std::byte> piece) { file.write(piece); });
    file.commit();
  } catch (const io::FileProblem& problem) {
    throw IoError(fmt::format("save_npy: '{}': {}", path.string(), problem.what()));
  }
}

}  // namespace ingot
