// Runs real NumPy, as the independent judge of files and printed text.
#pragma once

#include <cstdlib>
#include <fstream>
#include <string>

#include "test/support/test.hpp"

namespace ingot::test {

inline void write_file(const std::string& path, std::string_view contents) {
  std::ofstream(path, std::ios::binary) << contents;
}

inline std::string read_file(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

/// Runs Python in `folder` with NumPy as `np`, and returns whether it ended without an exception.
inline bool run_numpy(const TempFolder& folder, std::string_view program) {
  write_file(folder.file("judge.py"),
             fmt::format("import os, sys, numpy as np\nos.chdir(sys.path[0])\n{}", program));
  return std::system(fmt::format("/usr/bin/python3 '{}'", folder.file("judge.py")).c_str()) == 0;
}

}  // namespace ingot::test
