#include "runtime/ranks/part.hpp"

#include <cstring>

#include "jit/support/check.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/stream/footprint.hpp"

namespace ingot::ranks {
namespace {

// Questions and their answers lie outside the memory limit, so few are open at a time.
constexpr dim_t most_open_bytes = dim_t{1} << 20;

// A question is the part's number, then these.
struct Run {
  dim_t first;
  dim_t count;
};

class Stretch final : public jit::Memory {
 public:
  Stretch(stream::MemoryPtr whole, std::byte* start, dim_t bytes)
      : Memory(start, bytes), whole_(std::move(whole)) {}

 private:
  stream::MemoryPtr whole_;
};

// Collects the runs that other ranks hold, and asks each rank for many at once.
class Errands {
 public:
  Errands(Team& team, dim_t part, dim_t element_bytes)
      : team_(team), part_(part), element_bytes_(element_bytes) {}

  void add(int owner, Run run, std::byte* into) {
    Errand& errand = errands_[owner];
    if (errand.question.empty()) errand.question.push_back(part_);
    errand.question.insert(errand.question.end(), {run.first, run.count});
    const std::span target(into, as_size(run.count * element_bytes_));
    errand.targets.push_back(target);
    errand.answer.resize(errand.answer.size() + target.size());
    open_bytes_ += std::ssize(target) + dim_t{sizeof(Run) + 2 * sizeof into};
    if (open_bytes_ >= most_open_bytes) finish();
  }

  void finish() {
    if (errands_.empty()) return;
    for (auto& [owner, errand] : errands_)
      team_.transport().ask(owner, std::as_bytes(std::span(errand.question)), errand.answer);
    team_.await_answers();
    for (const auto& [owner, errand] : errands_) {
      const std::byte* next = errand.answer.data();
      for (const std::span<std::byte> target : errand.targets) {
        std::memcpy(target.data(), next, target.size());
        next += target.size();
      }
    }
    errands_.clear();
    open_bytes_ = 0;
  }

 private:
  struct Errand {
    std::vector<dim_t> question;
    std::vector<std::span<std::byte>> targets;
    std::vector<std::byte> answer;
  };

  Team& team_;
  dim_t part_;
  dim_t element_bytes_;
  std::map<int, Errand> errands_;
  dim_t open_bytes_ = 0;
};

}  // namespace

Part::Part(Team& team, Division elements, dim_t element_bytes, stream::MemoryPtr own)
    : RemoteSource(elements.total() * element_bytes),
      team_(team),
      team_serial_(team.serial()),
      elements_(std::move(elements)),
      element_bytes_(element_bytes),
      first_(elements_.of(team.rank()).low),
      own_(std::move(own)) {}

std::shared_ptr<Part> Part::make(Team& team, Division elements, dim_t element_bytes,
                                 stream::MemoryPtr own) {
  auto part = std::make_shared<Part>(team, std::move(elements), element_bytes, std::move(own));
  part->number_ = team.publish(part);
  return part;
}

std::byte* Part::address(dim_t position) const {
  return own_->host() + (position - first_) * element_bytes_;
}

stream::MemoryPtr Part::window(const stream::Footprint& footprint) const {
  const int rank = team_.rank();
  const dim_t bytes = footprint.size() * element_bytes_;
  if (footprint.outer.empty() && footprint.start >= first_ &&
      footprint.start + footprint.run - 1 <= elements_.of(rank).high) {
    return std::make_shared<Stretch>(own_, address(footprint.start), bytes);
  }
  stream::MemoryPtr packed = memory::allocate(bytes);
  std::byte* into = packed->host();
  Errands errands(team_, number_, element_bytes_);
  for (dim_t i = 0, runs = footprint.runs(); i < runs; ++i) {
    for (dim_t at = footprint.start_of(i), end = at + footprint.run; at < end;) {
      const int owner = elements_.owner(at);
      dim_t count = std::min(end, elements_.of(owner).high + 1) - at;
      if (owner == rank) {
        std::memcpy(into, address(at), as_size(count * element_bytes_));
      } else {
        count = std::min(count, most_open_bytes / element_bytes_);
        errands.add(owner, {at, count}, into);
      }
      at += count;
      into += count * element_bytes_;
    }
  }
  errands.finish();
  return packed;
}

void Part::read(dim_t /*offset*/, std::span<std::byte> /*into*/) const {
  check(false, "a part is read other than by windows");
}

dim_t Part::number_in(std::span<const std::byte> question) {
  dim_t number = 0;
  std::memcpy(&number, question.data(), sizeof number);
  return number;
}

std::vector<std::byte> Part::answer(std::span<const std::byte> question) const {
  std::vector<std::byte> bytes;
  for (std::size_t at = sizeof number_; at < question.size(); at += sizeof(Run)) {
    Run run{};
    std::memcpy(&run, &question[at], sizeof run);
    bytes.insert(bytes.end(), address(run.first), address(run.first + run.count));
  }
  return bytes;
}

}  // namespace ingot::ranks
