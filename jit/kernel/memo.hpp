// What has been made from one kernel, kept for as long as that kernel.
#pragma once

#include <atomic>
#include <concepts>
#include <memory>
#include <tuple>
#include <type_traits>

namespace ingot::jit {

/// A list that only grows, so any threads may search it at once and write nothing. It describes its
/// owner as that is now, so a copy starts empty and an assignment empties it.
class Memo {
 public:
  Memo() = default;
  Memo(const Memo& /*other*/) noexcept {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it reads nothing of the other.
  Memo& operator=(const Memo& /*other*/) noexcept {
    clear();
    return *this;
  }
  ~Memo() { clear(); }

  template <class Result, class Owner, class... Facts>
  const Result& get(Result (*make)(const Owner&, Facts...), const Owner& owner,
                    const std::remove_cvref_t<Facts>&... facts) const {
    using Known = Entry<Result, std::remove_cvref_t<Facts>...>;
    const auto maker = reinterpret_cast<void (*)()>(make);
    for (const Link* link = newest_.load(std::memory_order_acquire); link != nullptr;
         link = link->older) {
      if (link->maker != maker) continue;
      const auto& known = static_cast<const Known&>(*link);
      if (known.facts == std::tie(facts...)) return known.result;
    }
    // Threads that get here together each add an entry. A lock would not survive a fork.
    auto* const fresh = new Known{{maker}, {facts...}, make(owner, facts...)};
    fresh->destroy = [](const Link* link) { delete static_cast<const Known*>(link); };
    while (!newest_.compare_exchange_weak(fresh->older, fresh)) {
    }
    return fresh->result;
  }

 private:
  struct Link {
    void (*maker)();
    void (*destroy)(const Link*) = nullptr;
    const Link* older = nullptr;
  };

  template <class Result, std::regular... Facts>
    requires(!std::is_pointer_v<Facts> && ...)
  struct Entry : Link {
    std::tuple<Facts...> facts;
    Result result;
  };

  void clear() {
    for (const Link* link = newest_.exchange(nullptr); link != nullptr;) {
      const Link* const older = link->older;
      link->destroy(link);
      link = older;
    }
  }

  mutable std::atomic<const Link*> newest_{nullptr};
};

}  // namespace ingot::jit
