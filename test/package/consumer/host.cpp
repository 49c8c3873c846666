// A program that knows nothing of Ingot, and loads, uses and unloads a library that links it.
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  for (int round = 0; round < 2; ++round) {
    void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    void* entry = plugin != nullptr ? dlsym(plugin, "print_a_sum") : nullptr;
    if (entry == nullptr) {
      std::puts(dlerror());
      return 1;
    }
    reinterpret_cast<void (*)()>(entry)();
    dlclose(plugin);
  }
}
