// The probe as a plug-in, which works while its thread holds the dynamic loader's lock.
#include <ios>

#include "test/jit/processes/steps.hpp"

namespace {

// glibc passes the program's arguments to an initialiser.
[[gnu::constructor]] void initialise(int argc, char** argv) {
  const std::ios_base::Init streams;
  take_steps(argc, argv);
}

}  // namespace
