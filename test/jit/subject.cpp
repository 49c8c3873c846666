#include "test/jit/subject.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cstring>
#include <deque>

#include "jit/ir/print.hpp"
#include "jit/support/check.hpp"
#include "jit/support/integers.hpp"
#include "test/jit/executors.hpp"
#include "test/jit/oracle.hpp"

namespace ingot::test {
namespace {

// Room for one buffer between two pages that fault on any access.
class GuardedRoom {
 public:
  GuardedRoom() {
    const auto page = as_size(sysconf(_SC_PAGESIZE));
    void* all = mmap(nullptr, capacity + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ingot::check(all != MAP_FAILED, "no memory for a test buffer");
    begin_ = static_cast<std::byte*>(all) + page;
    mprotect(begin_, capacity, PROT_READ | PROT_WRITE);
  }

  void* place(const Elements& elements, bool at_end) {
    const std::size_t size = elements.bytes.size();
    ingot::check(size + margin.size() <= capacity, "a test buffer is too large");
    data_ = at_end ? begin_ + capacity - size : begin_;
    margin_ = at_end ? data_ - margin.size() : data_ + size;
    std::memcpy(margin_, margin.data(), margin.size());
    return std::memcpy(data_, elements.bytes.data(), size);
  }

  // Empty if there is none.
  std::string difference_from(const Elements& expected) const {
    if (std::memcmp(margin_, margin.data(), margin.size()) != 0) return "was overrun";
    if (std::memcmp(data_, expected.bytes.data(), expected.bytes.size()) == 0) return "";
    Elements actual = expected;
    std::memcpy(actual.bytes.data(), data_, actual.bytes.size());
    dim_t at = 0;
    while (actual.get(at) == expected.get(at)) ++at;
    return fmt::format("has {:#x} for {:#x} at {}", actual.get(at), expected.get(at), at);
  }

 private:
  static constexpr std::size_t capacity = std::size_t{16} << 20;
  inline static const std::string margin = std::string(256, '!');

  std::byte* begin_;
  std::byte* data_ = nullptr;
  std::byte* margin_ = nullptr;
};

std::string run_and_compare(const cpu::Code& code, const Scenario& scenario,
                            const std::vector<Elements>& expected, bool at_end) {
  static std::deque<GuardedRoom> rooms;
  if (rooms.size() < expected.size()) rooms.resize(expected.size());
  std::vector<void*> buffers;
  buffers.reserve(expected.size());
  for (const Elements& elements : scenario.buffers) {
    buffers.push_back(rooms[buffers.size()].place(elements, at_end));
  }
  code.run({scenario.arguments.data(), buffers.data(), scenario.rows, scenario.lanes});
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::string difference = rooms[i].difference_from(expected[i]);
    if (!difference.empty()) return fmt::format("buffer{} {}", i, difference);
  }
  return "";
}

}  // namespace

Subject::Subject(std::string label, ir::Program routine)
    : label_(std::move(label)), routine_(std::move(routine)) {
  for (const NamedExecutor& executor : executors()) {
    BOOST_TEST_CHECKPOINT("compiling " << label_ << " with " << executor.name);
    code_.push_back(executor.compile(routine_));
  }
}

std::vector<Elements> Subject::check(const Scenario& scenario) const {
  BOOST_REQUIRE(!code_.empty());
  std::vector<Elements> expected = expected_buffers(routine_, scenario);
  for (std::size_t i = 0; i < code_.size(); ++i) {
    const std::string run = fmt::format("{} on {}, {} rows of {} lanes", label_,
                                        executors()[i].name, scenario.rows, scenario.lanes);
    BOOST_TEST_CHECKPOINT(run);
    for (const bool at_end : {false, true}) {
      const std::string difference = run_and_compare(*code_[i], scenario, expected, at_end);
      if (!difference.empty()) BOOST_FAIL(run << ": " << difference << '\n' << print(routine_));
    }
  }
  return expected;
}

}  // namespace ingot::test
