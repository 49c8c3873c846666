// A program that knows nothing of Ingot, and loads the plug-in.
#include <dlfcn.h>

int main() { return dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL) != nullptr ? 0 : 1; }
