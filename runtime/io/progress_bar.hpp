// The progress bar, for a caller who knows where stderr leads.
#pragma once

#include "ingot/run.hpp"

namespace ingot::io {

/// As `progress_bar`, whether or not stderr is a terminal.
INGOT_API std::function<void(Progress)> drawn_bar(std::string label);

}  // namespace ingot::io
