#include "jit/support/module.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "ingot/error.hpp"
#include "jit/support/float_mode.hpp"

namespace ingot {
namespace {

std::string own_path() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&load_module), &self);
  if (self.dli_fname[0] == '/') return self.dli_fname;
  const DefaultFloatMode mode;  // joining paths multiplies by 1.5
  std::error_code ignored;
  return std::filesystem::absolute(self.dli_fname, ignored);
}

// Found at load time, since the path may be relative and the program may change directory.
// Never destroyed, since a background thread may load a module while the process exits.
const auto& library_path = *new std::string(own_path());

}  // namespace

std::string module_path(std::string_view name) {
  std::error_code ignored;
  const auto library_folder =
      std::filesystem::weakly_canonical(library_path, ignored).parent_path();
  return library_folder / "ingot" / fmt::format("{}.so", name);
}

void* load_module(std::string_view name) {
  const DefaultFloatMode mode;  // for the paths, and for other libraries' initialisers
  const std::string path = module_path(name);
  // RTLD_LOCAL keeps our LLVM apart from the one inside an OpenCL driver.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry =
      module != nullptr ? dlsym(module, fmt::format("ingot_{}_module", name).c_str()) : nullptr;
  if (entry == nullptr) {
    throw ResourceError(fmt::format("cannot load Ingot's {} module: {}", name, dlerror()));
  }
  return entry;
}

}  // namespace ingot
