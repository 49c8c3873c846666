// What compiled code depends on besides its IR.
#pragma once

#include <string>

namespace ingot::cache {

/// The processor's model and the features that the system lets programs use, as bytes.
std::string processor_fingerprint();

}  // namespace ingot::cache
