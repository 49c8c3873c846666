// What the tests of ranks share. Every rank runs every test, so no check may end one early.
#pragma once

#include "ingot/mpi.hpp"
#include "test/support/test.hpp"

namespace ingot::test {

/// All the ranks.
mpi::Team& team();
inline bool is_last() { return team().rank() + 1 == team().size(); }
inline bool is_alone() { return team().size() == 1; }

/// A path that all ranks see, and such a file with these elements.
std::string common_path(const std::string& name);
Array in_common_file(const std::string& name, const Host& host);

/// Joined from uneven runs of rows. With three ranks or more, rank 1 has none.
Array in_uneven_parts(const Host& host);

dim_t sum_over_ranks(dim_t own);

using Expressions = std::function<std::vector<Array>(const Array&)>;

/// The team's results from `input` have the bits of this process's own from `same`.
void check_bits(const Expressions& build, const Array& input, const Host& same,
                const RunOptions& run = {});

}  // namespace ingot::test
