// A user's program that shares a sum among ranks.
#include <cstdio>
#include <ingot/create.hpp>
#include <ingot/mpi.hpp>
#include <ingot/reduce.hpp>

int main() {
  ingot::mpi::Team team;
  const auto total = team.eval(ingot::sum(ingot::arange(1'000'000))).item<double>();
  if (team.rank() == 0) std::printf("%.0f on %d ranks\n", total, team.size());
}
