#include "jit/cpu/llvm_tier.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <cstring>

#include "ingot/error.hpp"
#include "ingot/settings.hpp"
#include "jit/cache/disk_cache.hpp"
#include "jit/cache/fingerprint.hpp"
#include "jit/cpu/threads.hpp"
#include "jit/llvm/module.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/executable_pages.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/helper_thread.hpp"
#include "jit/support/module.hpp"
#include "jit/support/stack.hpp"

namespace ingot::cpu::llvm_tier {

constexpr bool built = INGOT_WITH_LLVM;

namespace {

// What any caller is taken to have free below Ingot's own frames.
constexpr std::size_t spare_stack_bytes = std::size_t{16} << 10;

class MappedImage final : public Code {
 public:
  explicit MappedImage(const std::string& image) : pages_(std::as_bytes(std::span(image))) {
    std::memcpy(&frame_bytes_, image.data() + image.size() - sizeof frame_bytes_,
                sizeof frame_bytes_);
  }

  // LLVM spills to the stack, and a routine with hundreds of live values can outgrow a small one.
  void run(const Call& call) const override {
    const auto enter = [&] {
      pages_.function_at<orc::Entry>(0)(call.arguments, call.buffers, call.rows, call.lanes);
    };
    try {
      frame_bytes_ <= spare_stack_bytes ? enter()
                                        : with_stack_room(frame_bytes_ + spare_stack_bytes, enter);
    } catch (const std::exception&) {
      enter();  // a run that writes in place must not fail half-way, and the margin may be enough
    }
  }

 private:
  ExecutablePages pages_;
  orc::FrameBytes frame_bytes_ = 0;
};

// One of these is held around every use of LLVM. So a fork waits for it, and a child inherits none
// of its locks. The background thread loads LLVM before it takes the second: it may have to wait
// for the dynamic loader, which may be running a static initialiser that needs the compiler.
struct Locks {
  ForkSafeMutex background;
  ForkSafeMutex compiler;
};

Locks& locks() {
  static auto* const instance = new Locks;
  return *instance;
}

// `exit` destroys LLVM's static objects, so compiling must have stopped for good before it does.
constinit std::atomic<bool> exiting{false};

void await_compiler() {
  const std::lock_guard first(locks().background);
  const std::lock_guard second(locks().compiler);
}

void stop_compiler() {
  exiting = true;
  await_compiler();
}

// `exit` destroys the calling thread's objects before any static one. The end of any thread but
// the main one need not be the end of the process, so there `atexit` has to finish the job.
struct ExitGuard {
  ExitGuard() = default;
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;
  ~ExitGuard() { gettid() == getpid() ? stop_compiler() : await_compiler(); }
};

// Exit handlers run newest first, and any compilation may construct a static object in LLVM. So the
// handler is registered again after each, to run before that object's destructor.
void stop_before_newest_statics() { static_cast<void>(std::atexit(stop_compiler)); }

void guard_this_thread() { static const thread_local ExitGuard guard; }

[[maybe_unused]] const bool loading_thread_is_guarded = built && (guard_this_thread(), true);

struct Compiler {
  const orc::Module* module;
  std::string library;  // the fingerprint of libLLVM's file when it was loaded
};

// Not a guarded static: a thread that waits for the dynamic loader must keep no other one waiting.
const Compiler& compiler() {
  static constinit std::atomic<const Compiler*> loaded{nullptr};
  if (loaded == nullptr) {
    const auto* module = static_cast<const orc::Module*>(load_module("llvm"));
    stop_before_newest_statics();
    const auto* made = new Compiler{module, cache::file_fingerprint(module->library)};
    if (const Compiler* none = nullptr; !loaded.compare_exchange_strong(none, made)) delete made;
  }
  return *loaded;
}

std::string generate(const ir::Program& routine, std::string* assembly) {
  const orc::Module* module = compiler().module;
  std::string image;
  try {
    run_on_large_stack([&] { image = module->compile(routine, orc::Machine::host, assembly); });
  } catch (const std::exception& error) {
    throw ResourceError(fmt::format("LLVM cannot compile a kernel: {}", error.what()));
  }
  return image;
}

}  // namespace

void guard_exit() {
  // Not on a worker, which never calls `exit`: this takes the dynamic loader's lock, and the thread
  // that waits for the worker holds that while it runs a plug-in's static initialisers.
  if (!is_helping_another_thread()) guard_this_thread();
  locks();  // made now, so that no fork can come while another thread makes them
  [[maybe_unused]] static const bool registered = (stop_before_newest_statics(), true);
}

std::unique_ptr<Code> map_image(const std::string& image) {
  return std::make_unique<MappedImage>(image);
}

// The module's file stands for the generator's build and for the LLVM it was built against.
std::string cache_key(const ir::Program& routine) {
  static const auto& origin =
      *new std::string(cache::digest_of_file(module_path("llvm")) + cache::processor_fingerprint() +
                       cache::loader_fingerprint());
  return origin + serialize(routine);
}

void load_cached(const std::string& name, const ir::Program& routine, CodeSlot& slot) {
  const std::string folder = cache_dir();
  // An entry holds no assembly to dump.
  if (!dump_dir().empty() || folder == "off") return;
  const auto entry = cache::DiskCache(folder).find(cache_key(routine));
  // An entry starts with the fingerprint of the libLLVM that made it, which must still be there.
  const auto image = entry ? cache::after_fingerprint(*entry) : std::nullopt;
  if (!image) return;
  slot.fill(map_image(*image));
  record_cache_hit(name);
}

void compile(const std::string& name, const ir::Program& routine, CodeSlot& slot) {
  const std::string folder = cache_dir();
  const bool dumps = !dump_dir().empty();
  std::string assembly;
  {
    std::unique_lock background(locks().background, std::defer_lock);
    if (is_background_thread()) {
      background.lock();
      if (exiting) return;
      compiler();
    }
    const std::lock_guard lock(locks().compiler);
    // Having loaded LLVM, the background thread goes on, so that the next process gains by it.
    if (slot.get() != nullptr || (exiting && !background)) return;
    const auto start = std::chrono::steady_clock::now();
    const std::string image = generate(routine, dumps ? &assembly : nullptr);
    stop_before_newest_statics();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    record_compilation("llvm", name, took.count());
    if (folder != "off") {
      cache::DiskCache(folder).store(cache_key(routine), compiler().library + image);
    }
    slot.fill(map_image(image));
  }
  if (dumps) dump(name, "llvm.s", assembly);
}

}  // namespace ingot::cpu::llvm_tier
