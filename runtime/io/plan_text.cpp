// A plan as lines of text, and as a graph in the DOT language.
#include <ostream>

#include "ingot/inspect.hpp"
#include "runtime/graph/reject.hpp"

namespace ingot {

std::ostream& operator<<(std::ostream& out, const Plan& plan) {
  std::string text =
      fmt::format("{} kernel{}, {} bytes moved, {} bytes at peak\n", plan.kernels.size(),
                  plan.kernels.size() == 1 ? "" : "s", plan.bytes_moved, plan.peak_bytes);
  for (std::size_t i = 0; i < plan.kernels.size(); ++i) {
    const Plan::Kernel& kernel = plan.kernels[i];
    text += fmt::format("{}: {}; {} elements, reads {} bytes, writes {}{}\n", i, kernel.name,
                        kernel.elements, kernel.bytes_read, kernel.bytes_written,
                        kernel.shares_rows ? ", row by row with the previous" : "");
    for (const Plan::Output& output : kernel.outputs) {
      text += fmt::format("   stores {} {}: {}\n", output.dtype, output.shape, output.reason);
    }
    for (const Plan::Repeat& repeat : kernel.repeats) {
      text += fmt::format("   repeats {} {} {}: {:.3g} times", repeat.name, repeat.dtype,
                          repeat.shape, repeat.times);
      if (!repeat.also_in.empty())
        text += fmt::format(", and {:.3g} with kernel{} {}", repeat.total_times,
                            repeat.also_in.size() == 1 ? "" : "s", fmt::join(repeat.also_in, ", "));
      text += '\n';
    }
  }
  return out << text;
}

std::string Plan::graphviz() const {
  std::string text = "digraph plan {\n  node [shape=box];\n";
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    text += fmt::format("  k{} [label=\"{}", i, kernels[i].name);
    for (const Output& output : kernels[i].outputs) {
      text += fmt::format("\\n{} {}: {}", output.dtype, output.shape, output.reason);
    }
    text += "\"];\n";
    for (const dim_t earlier : kernels[i].after) text += fmt::format("  k{} -> k{};\n", earlier, i);
  }
  return text + "}\n";
}

}  // namespace ingot
