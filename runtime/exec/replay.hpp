// A function that is planned once and run many times. All that its launches take is bound
// beforehand, so a run is one pass over a list of calls, and only what has moved is put in anew.
#pragma once

#include <memory_resource>

#include "jit/cpu/call_list.hpp"
#include "runtime/exec/slots.hpp"

namespace ingot::exec {

/// For one thread at a time. Its function's parameters are in memory, and none is a result.
class Replay {
 public:
  Replay(const graph::Function& function, jit::Backend& backend);

  const plan::Executable& executable() const { return executable_; }
  const Slots& slots() const { return slots_; }
  /// The memory that a run takes besides the slots of its parameters and results.
  dim_t working_bytes() const { return working_bytes_; }
  /// Of one run: its kernels' positions and instructions.
  dim_t elements() const { return elements_; }
  double work() const { return work_; }
  /// What has run its largest kernel last.
  std::string_view executor_name() const;

  /// A run needs a word for each value that has one, and memory for each slot.
  void set_word(std::size_t value, std::uint64_t word) {
    words_[value] = word;
    for (std::uint64_t* use : word_uses_[value]) *use = word;
  }
  void place(std::size_t slot, const jit::Memory& memory, dim_t skipped_bytes = 0) {
    Uses& uses = uses_[slot];
    uses.memory = &memory;
    if (!uses.addresses.empty() && uses.start != memory.host() + skipped_bytes) {
      std::byte* const start = uses.start = memory.host() + skipped_bytes;
      for (const auto [to, bytes] : uses.addresses) *to = start + bytes;
    }
    if (uses.has_launches) place_in_launches(uses, skipped_bytes);
  }
  /// Places the temporaries, unless they still have their memory.
  void take_temporaries();
  void release_temporaries() { temporaries_.clear(); }

  /// Compiles its routines' calls now, and not between the launches of the first run.
  void compile() const;
  void run(jit::Watcher* watcher);
  /// Whether a run that failed may have written over a parameter.
  bool has_overwritten() const { return has_overwritten_; }

 private:
  // Calls of routines, a launch, or a stage in row tiles.
  struct Item {
    // The launches before it.
    std::size_t number;
    std::unique_ptr<cpu::CallList> calls;
    const jit::Launch* launch = nullptr;
    jit::Arguments arguments;
    const plan::Stage* stage = nullptr;
    std::string_view executor;
  };

  // Where a slot's memory goes.
  struct Uses {
    struct Address {
      void** to;
      dim_t bytes;
    };
    struct Operand {
      jit::Binding* to;
      dim_t offset;
      dim_t element_bytes;
    };

    const jit::Memory* memory = nullptr;
    std::byte* start = nullptr;
    std::vector<Address> addresses;
    bool has_launches = false;
    std::vector<Operand> operands;
    std::vector<const jit::Memory**> tables;
  };

  template <class T>
  std::span<T> make(std::size_t count);
  void note_overwrites(const plan::Stage& stage);
  Uses& uses_of(std::size_t buffer, std::size_t stage);
  void bind_scalars(const plan::Dispatch& dispatch, std::uint64_t* words, std::size_t count);
  bool bind_call(const plan::Dispatch& dispatch, std::size_t stage);
  void bind_launch(const plan::Dispatch& dispatch, std::size_t stage);
  static void place_in_launches(const Uses& uses, dim_t skipped_bytes);
  void run_slowly(Item& item, jit::Watcher* watcher);

  jit::Backend& backend_;
  const plan::Executable executable_;
  Slots slots_;
  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Item> items_;
  std::vector<Uses> uses_;
  std::vector<std::uint64_t> words_;
  std::vector<std::vector<std::uint64_t*>> word_uses_;
  std::vector<std::shared_ptr<jit::Memory>> temporaries_;
  std::size_t launches_ = 0;
  // An item, and a launch within it.
  std::pair<std::size_t, std::size_t> largest_;
  // So many launches can fail without harm to a parameter.
  std::optional<std::size_t> harmless_launches_;
  bool has_overwritten_ = false;
  dim_t working_bytes_ = 0;
  dim_t elements_ = 0;
  double work_ = 0;
};

}  // namespace ingot::exec
