// What a libFuzzer target of this folder defines, and what it may use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace parser_fuzzing {

/// Defined by each target: the inputs to start from.
std::vector<std::string> seeds();
/// Defined by each target: runs one input, and requires its properties.
void examine(std::string_view input);

/// Ends the process if a property is broken, whereupon libFuzzer saves the input.
void require(bool holds, const char* property);

/// A new private folder, which is removed at exit.
const std::string& scratch_folder();
void write_file(const std::string& path, std::string_view bytes);

}  // namespace parser_fuzzing
