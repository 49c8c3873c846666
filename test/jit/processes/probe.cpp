// The probe as a program that links Ingot.
#include "test/jit/processes/steps.hpp"

int main(int argc, char** argv) { return take_steps(argc, argv); }
