// What the probe can be asked to do, as a program or from a plug-in's static initialiser.
#pragma once

/// Takes the steps named by the arguments and prints what Ingot did. Gives 1 on a wrong result.
int take_steps(int argc, char** argv);

/// Throws unless a map and a sum each move to LLVM's code midway, with the interpreter's bits.
void switch_tier_midway();

/// Throws unless `holds`.
void require(bool holds, const char* what);
