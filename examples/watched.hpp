// What the long examples share: a progress bar, and a clean stop on Ctrl-C.
#pragma once

#include <csignal>
#include <ingot/ingot.hpp>
#include <iostream>
#include <thread>

inline std::stop_source& interruption() {
  static std::stop_source source;
  return source;
}

/// The options for a long evaluation.
inline ingot::RunOptions watched(std::string label = {}) {
  return {.stop = interruption().get_token(), .progress = ingot::progress_bar(std::move(label))};
}

/// Runs `body`, which says whether it went well, and gives the program's exit status.
template <class Body>
int run_example(Body body) {
  // A signal handler may not request a stop, so a thread waits for the signal instead. Later
  // threads inherit the mask that keeps it from them.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);  // what mpirun makes of Ctrl-C
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals, source = interruption()]() mutable {
    int number = 0;
    sigwait(&signals, &number);
    source.request_stop();
    sigwait(&signals, &number);  // a second Ctrl-C does not wait
    std::_Exit(128 + number);
  }).detach();

  try {
    return body() ? 0 : 1;
  } catch (const ingot::Cancelled&) {
    std::cerr << "stopped\n";
    return 128 + SIGINT;
  } catch (const ingot::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
