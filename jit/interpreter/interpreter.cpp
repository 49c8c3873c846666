#include "jit/interpreter/interpreter.hpp"

#include <algorithm>
#include <cstring>

#include "jit/interpreter/calc.hpp"
#include "jit/support/frame.hpp"
#include "jit/support/integers.hpp"

namespace ingot::interpreter {
namespace {

using ir::Id;
using ir::Instr;
using ir::no_id;
using ir::Op;

constexpr dim_t longest_block = 256;
constexpr dim_t lane_bytes = 8;

enum class Action : std::uint8_t { lanes, once, enter_loop, repeat_loop, enter_region };

struct Command {
  Action action;
  Node node;
  std::size_t target = 0;  // where a control command jumps to
  bool has_mask = false;   // whether repeat_loop may leave early
};

// Whether `instr` reads only the first lane of operand i.
bool reads_one_lane(const Instr& instr, std::size_t i) {
  return instr.uniform() || ((instr.op == Op::load || instr.op == Op::store) && i < 2);
}

// Gives each value a register, reusing those of values that are no longer needed.
class Registers {
 public:
  explicit Registers(const ir::Program& program) : of_(program.code.size()) {
    const auto& code = program.code;
    const std::vector<Id> last = last_uses(code);
    std::vector<std::vector<dim_t>> freed_after(code.size());
    std::vector<dim_t> free;
    for (Id id = 0; id < code.size(); ++id) {
      // Uniform values outlive the block, and carries are written before their block opens.
      const bool reusable = !code[id].uniform() && code[id].op != Op::carry;
      if (reusable && !free.empty()) {
        of_[id] = free.back();
        free.pop_back();
      } else {
        of_[id] = count_++;
      }
      if (!code[id].uniform()) freed_after[last[id]].push_back(of_[id]);
      free.insert(free.end(), freed_after[id].begin(), freed_after[id].end());
    }
  }

  dim_t of(Id id) const { return of_[id]; }
  dim_t count() const { return count_; }

 private:
  // A value used inside a block that it was defined outside of is needed until that block ends.
  static std::vector<Id> last_uses(const std::vector<Instr>& code) {
    std::vector<Id> last(code.size());
    for (Id id = 0; id < code.size(); ++id) {
      last[id] = id;
      for (const Id operand : code[id].in) {
        if (operand != no_id) last[operand] = id;
      }
      if (code[id].op != Op::end) continue;
      const Id opener = code[id].in[0];
      for (Id inner = opener; inner < id; ++inner) {
        if (code[inner].op == Op::next || code[inner].op == Op::carry) last[inner] = id;
        for (const Id operand : code[inner].in) {
          if (operand < opener || code[inner].op == Op::next) extend(last, operand, id);
        }
      }
    }
    return last;
  }

  static void extend(std::vector<Id>& last, Id value, Id until) {
    if (value != no_id) last[value] = until;
  }

  std::vector<dim_t> of_;
  dim_t count_ = 0;
};

class Interpreter final : public cpu::Code {
 public:
  explicit Interpreter(const ir::Program& program) : tables_(program.tables) {
    const Registers registers(program);
    block_ = std::clamp(
        dim_t{kept_frame_bytes} / lane_bytes / std::max<dim_t>(registers.count(), 1) / 8 * 8,
        dim_t{8}, longest_block);
    register_bytes_ = registers.count() * block_ * lane_bytes;
    Translator{*this, program, registers}.run();
  }

  void run(const cpu::Call& call) const override {
    with_frame(as_size(register_bytes_), [&](std::byte* start) { run_in({call, start}); });
  }

 private:
  void run_in(Frame frame) const {
    const cpu::Call& call = frame.call;
    const dim_t widest = std::min(block_, call.lanes);
    execute(sections_[0], frame, 0, widest);
    for (; frame.row < call.rows; ++frame.row) {
      execute(sections_[1], frame, 0, widest);
      for (dim_t first = 0; first < call.lanes; first += block_) {
        execute(sections_[2], frame, first, std::min(block_, call.lanes - first));
      }
    }
  }

  struct Translator {
    Interpreter& self;
    const ir::Program& program;
    const Registers& registers;
    std::vector<bool> needs_splat = std::vector<bool>(program.code.size());
    std::vector<std::size_t> open{};

    void run() {
      for (const Instr& instr : program.code) {
        for (std::size_t i = 0; i < instr.in.size(); ++i) {
          const bool names_opener = instr.op == Op::end && i == 0;
          if (instr.in[i] == no_id || reads_one_lane(instr, i) || names_opener) continue;
          if (instr.op != Op::prefetch)
            needs_splat[instr.in[i]] = program.code[instr.in[i]].uniform();
        }
      }
      for (Id id = 0; id < program.code.size(); ++id) translate(id);
    }

    dim_t offset(Id id) const {
      return id == no_id ? 0 : registers.of(id) * self.block_ * lane_bytes;
    }

    std::vector<Command>& section(Id id) const {
      return self
          .sections_[std::min<std::size_t>(static_cast<std::size_t>(program.code[id].rate), 2)];
    }

    void copy(Id to, Id from, ir::Type type) const {
      self.sections_[2].push_back({Action::lanes, {copy_for(type), offset(to), {offset(from)}}});
    }

    // In place: the first lane is read before any is written.
    void splat(Id id) const {
      if (!needs_splat[id]) return;
      section(id).push_back(
          {Action::lanes, {splat_for(program.code[id].type), offset(id), {offset(id)}}});
    }

    void translate(Id id) {
      const Instr& instr = program.code[id];
      Node node{.out = offset(id),
                .in = {offset(instr.in[0]), offset(instr.in[1]), offset(instr.in[2])},
                .imm = instr.imm};
      switch (instr.op) {
        case Op::prefetch:
        case Op::carry:
        case Op::next: return;
        case Op::loop:
        case Op::region: open_block(id, node); return;
        case Op::end: close_block(id); return;
        case Op::lookup: node.table = self.tables_[instr.imm].data(); break;
        default: break;
      }
      node.calc =
          calc_for(instr, instr.in[0] == no_id ? instr.type : program.code[instr.in[0]].type);
      section(id).push_back({instr.uniform() ? Action::once : Action::lanes, node});
      splat(id);
    }

    void open_block(Id id, const Node& node) {
      for (Id carry = id + 1; program.code[carry].op == Op::carry; ++carry) {
        copy(carry, program.code[carry].in[0], program.code[carry].type);
      }
      open.push_back(section(id).size());
      const bool loops = program.code[id].op == Op::loop;
      section(id).push_back({loops ? Action::enter_loop : Action::enter_region, node});
      splat(id);
    }

    void close_block(Id id) {
      const auto& code = program.code;
      const auto [opener, mask, unused] = code[id].in;
      Id first_next = id;
      while (code[first_next - 1].op == Op::next) --first_next;
      // Carries change all at once, so a value that is itself a carry is saved first.
      const auto is_carry = [&](Id value) { return value != no_id && code[value].op == Op::carry; };
      if (is_carry(mask)) copy(id, mask, ir::Type::mask);
      for (Id next = first_next; next < id; ++next) {
        const Id value = code[next].in[1];
        if (is_carry(value)) copy(next, value, code[value].type);
      }
      for (Id next = first_next; next < id; ++next) {
        const Id value = code[next].in[1];
        copy(code[next].in[0], is_carry(value) ? next : value, code[value].type);
      }
      auto& commands = section(id);
      if (code[opener].op == Op::loop) {
        const Node node{.out = offset(opener),
                        .in = {offset(code[opener].in[0]), offset(is_carry(mask) ? id : mask)}};
        commands.push_back({Action::repeat_loop, node, open.back() + 1, mask != no_id});
      }
      commands[open.back()].target = commands.size();
      open.pop_back();
    }
  };

  static void execute(const std::vector<Command>& commands, const Frame& frame, dim_t first,
                      dim_t count) {
    const auto word = [&](dim_t offset) -> dim_t& {
      return *reinterpret_cast<dim_t*>(frame.registers + offset);
    };
    const auto any = [&](dim_t offset) {
      return std::memchr(frame.registers + offset, 1, as_size(count)) != nullptr;
    };
    for (std::size_t at = 0; at < commands.size();) {
      const Command& command = commands[at++];
      const Node& node = command.node;
      bool jumps = false;
      switch (command.action) {
        case Action::lanes: node.calc(node, frame, first, count); break;
        case Action::once: node.calc(node, frame, first, 1); break;
        case Action::enter_loop:
          word(node.out) = 0;
          jumps = word(node.in[0]) <= 0;
          break;
        case Action::repeat_loop:
          jumps = ++word(node.out) < word(node.in[0]) && (!command.has_mask || any(node.in[1]));
          break;
        case Action::enter_region: jumps = !any(node.in[0]); break;
      }
      if (jumps) at = command.target;
    }
  }

  std::vector<std::vector<std::uint64_t>> tables_;
  std::array<std::vector<Command>, 3> sections_;  // run once per call, per row and per block
  dim_t block_ = 0;
  dim_t register_bytes_ = 0;
};

}  // namespace

std::unique_ptr<cpu::Code> compile(const ir::Program& routine) {
  return std::make_unique<Interpreter>(routine);
}

}  // namespace ingot::interpreter
