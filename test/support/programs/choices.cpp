#include "test/support/programs/choices.hpp"

#include <algorithm>

namespace ingot::test::programs {

dim_t Chooser::choose(dim_t count, dim_t proposal) {
  auto& [script, record] = frames_.back();
  if (script != nullptr) {
    const std::size_t next = record.draws.size();
    proposal = next < script->draws.size() ? script->draws[next] : 0;
  }
  return record.draws.emplace_back(std::min(proposal, count - 1));
}

bool Chooser::has_part(bool proposal) const {
  const auto& [script, record] = frames_.back();
  return script == nullptr ? proposal : record.parts.size() < script->parts.size();
}

void Chooser::open_part() {
  static const Choices nothing;
  const Choices* script = frames_.back().script;
  if (script != nullptr) {
    script = has_part(false) ? &script->parts[recorded().parts.size()] : &nothing;
  }
  frames_.push_back({script, {}});
}

void Chooser::close_part() {
  Choices part = std::move(frames_.back().record);
  frames_.pop_back();
  frames_.back().record.parts.push_back(std::move(part));
}

}  // namespace ingot::test::programs
