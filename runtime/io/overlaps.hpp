// Members of a file that claim the same bytes.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/io/file.hpp"
#include "runtime/io/quoted.hpp"

namespace ingot::io {

struct Claim {
  dim_t start;
  dim_t bytes;
  std::string_view member;
};

/// Throws a FileProblem that names two such members, if there are any.
inline void refuse_overlaps(std::vector<Claim> claims) {
  std::erase_if(claims, [](const Claim& claim) { return claim.bytes == 0; });
  std::ranges::sort(claims, {},
                    [](const Claim& claim) { return std::pair(claim.start, claim.member); });
  const auto first = std::ranges::adjacent_find(
      claims, [](const Claim& a, const Claim& b) { return b.start - a.start < a.bytes; });
  if (first == claims.end()) return;
  throw FileProblem(
      about_member(first[1].member, "its bytes overlap those of " + in_quotes(first->member)));
}

}  // namespace ingot::io
