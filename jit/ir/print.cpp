#include "jit/ir/print.hpp"

#include <fmt/core.h>

#include <bit>

namespace ingot::ir {
namespace {

std::string constant_text(const Instr& instr) {
  const auto low = static_cast<std::uint32_t>(instr.imm);
  switch (instr.type) {
    case Type::f32: return fmt::format("{}", std::bit_cast<float>(low));
    case Type::f64: return fmt::format("{}", std::bit_cast<double>(instr.imm));
    case Type::i32: return fmt::format("{}", static_cast<std::int32_t>(low));
    default: return fmt::format("{}", static_cast<std::int64_t>(instr.imm));
  }
}

std::string immediate_text(const Instr& instr) {
  if (instr.op == Op::constant) return " " + constant_text(instr);
  if (instr.op == Op::argument || instr.op == Op::param || instr.op == Op::part)
    return fmt::format(" {}", instr.imm);
  if (instr.op == Op::lookup) return fmt::format(" table{}", instr.imm);
  if (info(instr.op).rule != Rule::memory) return "";
  return fmt::format(" {} buffer{}", name_of(instr.storage), instr.imm);
}

}  // namespace

std::string_view name_of(Type type) {
  constexpr std::array names{"none", "mask", "i32", "i64", "f32", "f64", "f32x2", "f64x2"};
  return names[static_cast<std::size_t>(type)];
}

std::string_view name_of(Storage storage) {
  constexpr std::array names{"i8",  "u8",  "i16", "u16",   "i32",
                             "i64", "f32", "f64", "f32x2", "f64x2"};
  return names[static_cast<std::size_t>(storage)];
}

std::string print(const Program& program) {
  std::string text;
  std::size_t depth = 0;
  const auto line = [&](std::string_view content) {
    text += fmt::format("{:{}}{}\n", "", 2 * depth, content);
  };
  const auto open = [&](std::string_view heading) {
    line(heading);
    ++depth;
  };
  for (Id id = 0; id < program.code.size(); ++id) {
    const Instr& instr = program.code[id];
    if (id == program.row_start && id != program.lane_start) open("each row:");
    if (id == program.lane_start) open("each lane:");
    std::string content;
    if (instr.type != Type::none) content = fmt::format("v{}: {} = ", id, name_of(instr.type));
    if (instr.op == Op::region) content = fmt::format("v{} = ", id);
    content += fmt::format("{}{}", info(instr.op).name, immediate_text(instr));
    for (const Id operand : instr.in) {
      if (operand != no_id) content += fmt::format(" v{}", operand);
    }
    if (instr.op == Op::end && depth > 0) --depth;
    line(content);
    if (instr.op == Op::loop || instr.op == Op::region) ++depth;
  }
  for (const Id result : program.results) line(fmt::format("result v{}", result));
  return text;
}

}  // namespace ingot::ir
