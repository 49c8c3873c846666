#include "jit/ir/program.hpp"

#include <span>

namespace ingot::ir {
namespace {

template <class T>
void append(std::string& out, std::span<const T> items) {
  static_assert(std::has_unique_object_representations_v<T>, "padding would enter the key");
  const std::size_t count = items.size();
  out.append(reinterpret_cast<const char*>(&count), sizeof count);
  if (count != 0) out.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
}

}  // namespace

std::vector<Type> Program::result_types() const {
  std::vector<Type> types;
  types.reserve(results.size());
  for (const Id id : results) types.push_back(code[id].type);
  return types;
}

std::string serialize(const Program& program) {
  std::string out;
  const Hints& hints = program.hints;
  append<int>(out, std::array{hints.lanes, int{hints.streaming}, int{hints.register_tile},
                              int{hints.recurrent}});
  append<Instr>(out, program.code);
  append<Type>(out, program.params);
  append<Id>(out, program.results);
  for (const auto& table : program.tables) append<std::uint64_t>(out, table);
  return out;
}

}  // namespace ingot::ir
