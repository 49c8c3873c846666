// Passes Ingot's calls on to the installed OpenCL driver, but for those that a test makes fail.
#pragma once

namespace ingot::test {

enum class Call { none, launch, write, read, copy, fill, constant_buffer, flush, finish };

enum class Failure {
  /// The call succeeds and does nothing, and only its event tells. This happens once.
  in_event,
  /// The call returns an error, once.
  in_status,
  /// The call finds no memory until some buffer is released.
  memory_until_release,
  /// The call finds no memory.
  memory,
};

struct Fault {
  Call call = Call::none;
  Failure failure{};
  /// The calls of that kind that succeed first.
  int spared = 0;
  /// How many have failed.
  int struck = 0;
};

extern Fault fault;

}  // namespace ingot::test
