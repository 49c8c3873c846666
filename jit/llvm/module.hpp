// What the LLVM module offers the rest of Ingot. This header needs nothing of LLVM.
#pragma once

#include <string>

#include "jit/ir/program.hpp"

namespace ingot::orc {

/// What to generate code for. All but `host` let one machine check the code of the others.
enum class Machine : std::uint8_t {
  host,
  /// For the host, but built from vectors and masks as for NEON, or as for AVX-512.
  host_like_neon,
  host_like_avx512,
  /// Code that need not run here. The caller initialises LLVM's target, unless it is the host's.
  avx2,
  avx512,
  neon,
};

/// The signature of a routine's code: the fields of a `cpu::Call`.
using Entry = void (*)(const std::uint64_t* arguments, void* const* buffers, dim_t rows,
                       dim_t lanes);

/// How much stack a routine's code takes.
using FrameBytes = std::size_t;

struct Module {
  /// Returns linked code and constants that refer to nothing outside themselves, so they run from
  /// any page boundary, without LLVM. The `Entry` is the first byte, and the last are a
  /// `FrameBytes`. `assembly` may be null.
  /// Needs a large stack and one caller at a time. Throws `std::runtime_error`.
  std::string (*compile)(const ir::Program& routine, Machine machine, std::string* assembly);
  /// The path from which libLLVM was loaded.
  const char* library;
};

}  // namespace ingot::orc
