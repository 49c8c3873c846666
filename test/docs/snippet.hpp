// What the code in the docs may take for granted, and the table that extract.py makes of it.
#pragma once

#include <ingot/ingot.hpp>
#include <iostream>
#include <vector>

namespace ig = ingot;

struct Snippet {
  std::string_view page;
  int line;
  void (*run)();
  /// What it must print, or null if the page does not say.
  const char* output;
};

std::vector<Snippet> snippets();
