// Turns an allocated listing into bytes, with asmjit's assembler.
#pragma once

#include <string>

#include "jit/asmjit/allocate.hpp"
#include "jit/ir/executor.hpp"

namespace ingot::x86 {

/// How the code is called. The frame is scratch memory of the allocation's size, aligned to 64.
using Entry = void (*)(const cpu::Call* call, void* frame);

/// The pool followed by the code. It runs at any address that is aligned to 64.
struct Image {
  std::vector<std::uint8_t> bytes;
  std::size_t entry;
};

Image encode(const Listing& listing, const Allocation& allocation, std::string* assembly);

}  // namespace ingot::x86
