// The exceptions Ingot throws. After any of them every array is still usable.
#pragma once

#include <stdexcept>

#include "ingot/export.hpp"

namespace ingot {

/// The base of every Ingot exception. Thrown as itself only for a fault inside Ingot.
class INGOT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bad expression, argument or setting.
class INGOT_API UsageError : public Error {
 public:
  using Error::Error;
};

/// The machine lacks the memory, module or device that the work needs.
class INGOT_API ResourceError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written, or holds something Ingot does not support.
class INGOT_API IoError : public Error {
 public:
  using Error::Error;
};

/// The caller asked an evaluation to stop.
class INGOT_API Cancelled : public Error {
 public:
  using Error::Error;
};

}  // namespace ingot
