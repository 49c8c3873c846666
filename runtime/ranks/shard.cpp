#include "runtime/ranks/shard.hpp"

#include <cstring>

#include "runtime/memory/pool.hpp"

namespace ingot::ranks {
namespace {

// Questions and their answers lie outside the memory limit, so few are open at a time.
constexpr dim_t most_open_bytes = dim_t{1} << 20;

// A question is the shard's number, then these.
struct Interval {
  dim_t first;
  dim_t count;
};

// A part of other memory, which it keeps alive.
class Subrange final : public jit::Memory {
 public:
  Subrange(storage::MemoryPtr whole, std::byte* start, dim_t bytes)
      : Memory(start, bytes), whole_(std::move(whole)) {}

 private:
  storage::MemoryPtr whole_;
};

// Collects the runs that other ranks hold, and asks each rank for many at once.
class Requests {
 public:
  Requests(Team& team, dim_t shard, dim_t element_bytes)
      : team_(team), shard_(shard), element_bytes_(element_bytes) {}

  void add(int owner, Interval run, std::byte* into) {
    Request& request = requests_[owner];
    if (request.question.empty()) request.question.push_back(shard_);
    request.question.insert(request.question.end(), {run.first, run.count});
    const std::span target(into, as_size(run.count * element_bytes_));
    request.targets.push_back(target);
    request.answer.resize(request.answer.size() + target.size());
    open_bytes_ += std::ssize(target) + dim_t{sizeof(Interval) + 2 * sizeof into};
    if (open_bytes_ >= most_open_bytes) finish();
  }

  void finish() {
    if (requests_.empty()) return;
    for (auto& [owner, request] : requests_)
      team_.transport().ask(owner, std::as_bytes(std::span(request.question)), request.answer);
    team_.await_answers();
    for (const auto& [owner, request] : requests_) {
      const std::byte* next = request.answer.data();
      for (const std::span<std::byte> target : request.targets) {
        std::memcpy(target.data(), next, target.size());
        next += target.size();
      }
    }
    requests_.clear();
    open_bytes_ = 0;
  }

 private:
  struct Request {
    std::vector<dim_t> question;
    std::vector<std::span<std::byte>> targets;
    std::vector<std::byte> answer;
  };

  Team& team_;
  dim_t shard_;
  dim_t element_bytes_;
  std::map<int, Request> requests_;
  dim_t open_bytes_ = 0;
};

}  // namespace

Shard::Shard(Team& team, Partition elements, dim_t element_bytes, storage::MemoryPtr own)
    : team_(team),
      team_serial_(team.serial()),
      elements_(std::move(elements)),
      element_bytes_(element_bytes),
      first_(elements_.of(team.rank()).low),
      own_(std::move(own)) {}

storage::Buffer Shard::make(Team& team, Partition elements, dim_t element_bytes,
                            storage::MemoryPtr own) {
  auto shard = std::make_shared<Shard>(team, std::move(elements), element_bytes, std::move(own));
  shard->number_ = team.publish(shard);
  return {std::move(shard)};
}

std::byte* Shard::address(dim_t position) const {
  return own_->host() + (position - first_) * element_bytes_;
}

storage::MemoryPtr Shard::fetch(const storage::Footprint& footprint) const {
  const int rank = team_.rank();
  const dim_t bytes = footprint.size() * element_bytes_;
  if (footprint.outer.empty() && footprint.start >= first_ &&
      footprint.start + footprint.run - 1 <= elements_.of(rank).high) {
    return std::make_shared<Subrange>(own_, address(footprint.start), bytes);
  }
  storage::MemoryPtr packed = memory::allocate(bytes);
  std::byte* into = packed->host();
  Requests requests(team_, number_, element_bytes_);
  for (dim_t i = 0, runs = footprint.runs(); i < runs; ++i) {
    for (dim_t at = footprint.start_of(i), end = at + footprint.run; at < end;) {
      const int owner = elements_.owner(at);
      dim_t count = std::min(end, elements_.of(owner).high + 1) - at;
      if (owner == rank) {
        std::memcpy(into, address(at), as_size(count * element_bytes_));
      } else {
        count = std::min(count, most_open_bytes / element_bytes_);
        requests.add(owner, {at, count}, into);
      }
      at += count;
      into += count * element_bytes_;
    }
  }
  requests.finish();
  return packed;
}

dim_t Shard::number_in(std::span<const std::byte> question) {
  dim_t number = 0;
  std::memcpy(&number, question.data(), sizeof number);
  return number;
}

std::vector<std::byte> Shard::answer(std::span<const std::byte> question) const {
  std::vector<std::byte> bytes;
  for (std::size_t at = sizeof number_; at < question.size(); at += sizeof(Interval)) {
    Interval run{};
    std::memcpy(&run, &question[at], sizeof run);
    bytes.insert(bytes.end(), address(run.first), address(run.first + run.count));
  }
  return bytes;
}

}  // namespace ingot::ranks
