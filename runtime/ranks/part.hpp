// An array of which each rank holds a run of elements. A rank that reads another's asks for them.
#pragma once

#include "runtime/ranks/division.hpp"
#include "runtime/ranks/team.hpp"
#include "runtime/stream/external.hpp"
#include "runtime/stream/place.hpp"

namespace ingot::ranks {

/// It is read only in an evaluation of its team, since the owners must be listening.
class Part final : public stream::RemoteSource {
 public:
  /// `own` is this rank's elements in host memory, or null. The team must meet before it makes
  /// another part or reads this one.
  static std::shared_ptr<Part> make(Team& team, Division elements, dim_t element_bytes,
                                    stream::MemoryPtr own);

  /// Only for `make`.
  Part(Team& team, Division elements, dim_t element_bytes, stream::MemoryPtr own);

  bool belongs_to(const Team& team) const { return team.serial() == team_serial_; }
  /// The same on every rank.
  dim_t number() const { return number_; }
  const Division& elements() const { return elements_; }
  const stream::MemoryPtr& own() const { return own_; }

  stream::MemoryPtr window(const stream::Footprint& footprint) const override;
  void read(dim_t offset, std::span<std::byte> into) const override;
  void expect(dim_t /*offset*/, dim_t /*bytes*/) const override {}

  /// Which part another rank's question is about.
  static dim_t number_in(std::span<const std::byte> question);
  std::vector<std::byte> answer(std::span<const std::byte> question) const;

 private:
  std::byte* address(dim_t position) const;

  Team& team_;
  std::uint64_t team_serial_;
  dim_t number_ = 0;
  Division elements_;
  dim_t element_bytes_;
  dim_t first_;
  stream::MemoryPtr own_;
};

}  // namespace ingot::ranks
