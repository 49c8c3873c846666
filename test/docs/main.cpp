// Runs one page's code, in a folder that has the files which the docs read.
#include <filesystem>
#include <sstream>

#include "test/docs/snippet.hpp"

int main(int /*argc*/, char** argv) {
  std::filesystem::create_directory(argv[1]);
  std::filesystem::current_path(argv[1]);
  ig::save_npy("sensors.npy", ig::random::Generator(1).normal({1000, 4}));
  int runs = 0;
  for (const Snippet& snippet : snippets()) {
    if (snippet.page != argv[1]) continue;
    const std::ostringstream printed;
    std::streambuf* const terminal = std::cout.rdbuf(printed.rdbuf());
    snippet.run();
    std::cout.rdbuf(terminal);
    ++runs;
    if (snippet.output != nullptr && printed.str() != snippet.output) {
      std::cout << snippet.page << ':' << snippet.line << " printed\n" << printed.str();
      return 1;
    }
  }
  return runs > 0 ? 0 : 1;
}
