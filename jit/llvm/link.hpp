// Links one object file with ORC into an image that needs LLVM no longer.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>

#include <stdexcept>
#include <string>

namespace ingot::orc {

/// The image that `Module::compile` describes. Throws `std::runtime_error`.
std::string link(std::unique_ptr<llvm::MemoryBuffer> object);

/// The value, or LLVM's error as an exception.
template <class T>
T value_of(llvm::Expected<T> result) {
  if (!result) throw std::runtime_error(toString(result.takeError()));
  return std::move(*result);
}

}  // namespace ingot::orc
