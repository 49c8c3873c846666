#include "jit/opencl/probe/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "jit/ir/print.hpp"
#include "jit/opencl/probe/trials.hpp"
#include "jit/support/check.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl {
namespace {

// So that a new instruction cannot be forgotten. A function lacks only those of routines.
void require_every_instruction(const ir::Program& body) {
  using enum ir::Op;
  for (std::size_t number = 0; number < ir::op_table.size(); ++number) {
    const auto op = static_cast<ir::Op>(number);
    check(op == row || op == lane || op == load || op == store || op == prefetch ||
              std::ranges::count(body.code, op, &ir::Instr::op) != 0,
          "the probe of a device must run every instruction");
  }
}

int class_of(ir::Type type, std::uint64_t bits) {
  if (type == ir::Type::f32) return std::fpclassify(value_of<float>(bits));
  return type == ir::Type::f64 ? std::fpclassify(value_of<double>(bits)) : FP_NORMAL;
}

// All of the kernel's operands in one array: the table, then columns with a value for each sample.
class Sheet {
 public:
  struct Column {
    dim_t start;
    dim_t element_bytes;
  };

  Sheet() : bytes_(sizeof trial_table_word) { set({0, 8}, 0, trial_table_word); }

  Column add(ir::Type type) {
    const Column column{std::ssize(bytes_), bit_width(type) / 8};
    bytes_.resize(as_size(column.start + column.element_bytes * sample_count));
    return column;
  }
  void set(Column column, dim_t i, std::uint64_t bits) {
    std::memcpy(place(column, i), &bits, as_size(column.element_bytes));
  }
  std::uint64_t get(Column column, dim_t i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, place(column, i), as_size(column.element_bytes));
    return bits;
  }

  void run(jit::Backend& backend, const std::shared_ptr<const jit::Kernel>& kernel,
           const std::vector<Column>& columns) {
    const auto memory = backend.allocate(std::ssize(bytes_));
    backend.upload(bytes_, *memory);
    std::vector<jit::Binding> operands;
    operands.reserve(columns.size());
    for (const Column& each : columns)
      operands.push_back({memory.get(), each.start / each.element_bytes});
    const jit::Geometry geometry{.kept = {{sample_count, std::vector<dim_t>(columns.size(), 1)}}};
    const std::array<const jit::Memory*, 1> tables{memory.get()};
    backend.prepare(kernel, geometry)->run({operands, tables, std::array{trial_scalar}});
    backend.download(*memory, bytes_);
  }

 private:
  std::byte* place(Column column, dim_t i) {
    return &bytes_[as_size(column.start + i * column.element_bytes)];
  }

  std::vector<std::byte> bytes_;
};

// The trials that failed, by type and by whether they did so without a subnormal.
class Findings {
 public:
  void judge(const Trial& trial, const std::vector<Sample>& samples, Sheet& sheet,
             Sheet::Column results) {
    const ir::Type result_type = trial.result.type();
    for (dim_t i = 0; i < sample_count; ++i) {
      const Sample& sample = samples[as_size(i)];
      const std::uint64_t got = sheet.get(results, i);
      const std::uint64_t right = trial.expected(sample).value_or(got);
      if (got == right || (!trial.moves_bits && class_of(result_type, got) == FP_NAN &&
                           class_of(result_type, right) == FP_NAN))
        continue;
      const auto operands = std::span(sample).first(as_size(trial.operands));
      const auto is_subnormal = [&](auto bits) {
        return class_of(trial.type, bits) == FP_SUBNORMAL;
      };
      const bool has_subnormal = class_of(result_type, right) == FP_SUBNORMAL ||
                                 std::ranges::any_of(operands, is_subnormal);
      Group& group = groups_[{trial.type, !has_subnormal}];
      if (group.names.empty()) {
        group.example = fmt::format("{} of the bits [{:#x}] gives {:#x}, not {:#x}", trial.name,
                                    fmt::join(operands, ", "), got, right);
      }
      if (group.names.empty() || group.names.back() != trial.name)
        group.names.push_back(trial.name);
    }
  }

  std::string text() const {
    std::vector<std::string> parts;
    parts.reserve(groups_.size());
    for (const auto& [key, group] : groups_) {
      parts.push_back(fmt::format(
          "in {}, {} {} ({})", name_of(key.first),
          key.second ? "wrong results come from" : "subnormals are flushed or misrounded by",
          fmt::join(group.names, ", "), group.example));
    }
    return fmt::format("{}", fmt::join(parts, "; "));
  }

 private:
  struct Group {
    std::vector<std::string> names;
    std::string example;
  };

  std::map<std::pair<ir::Type, bool>, Group> groups_;
};

}  // namespace

std::string probe(jit::Backend& backend, bool with_f64) {
  const DefaultFloatMode mode;
  const auto kernel = std::make_shared<jit::Kernel>();
  kernel->scalars = kernel->tables = 1;
  ir::Builder builder;
  Sheet sheet;
  std::vector<Sheet::Column> columns;
  std::map<ir::Type, std::vector<Sample>> samples;
  std::vector<Trial> trials;
  for (const ir::Type type : {ir::Type::i32, ir::Type::i64, ir::Type::f32, ir::Type::f64}) {
    if (type == ir::Type::f64 && !with_f64) continue;
    const std::vector<Sample>& own = samples[type] = samples_of(type);
    ir::Values in;
    for (std::size_t operand = 0; operand < Sample().size(); ++operand) {
      in.push_back(builder.param(type));
      kernel->inputs.emplace_back(natural_storage(type));
      columns.push_back(sheet.add(type));
      for (dim_t i = 0; i < sample_count; ++i)
        sheet.set(columns.back(), i, own[as_size(i)][operand]);
    }
    std::ranges::move(trials_on(in, with_f64), std::back_inserter(trials));
  }
  ir::Values results;
  for (const Trial& trial : trials) {
    results.push_back(trial.result);
    kernel->stores.push_back(natural_storage(trial.result.type()));
    columns.push_back(sheet.add(trial.result.type()));
  }
  kernel->body = builder.finish(results);
  require_every_instruction(kernel->body);
  sheet.run(backend, kernel, columns);

  Findings findings;
  for (std::size_t i = 0; i < trials.size(); ++i)
    findings.judge(trials[i], samples[trials[i].type], sheet, columns[kernel->first_store() + i]);
  return findings.text();
}

}  // namespace ingot::opencl
