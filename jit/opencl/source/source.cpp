#include "jit/opencl/source/source.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "jit/kernel/row_steps.hpp"

namespace ingot::opencl {
namespace {

// GPUs emulate 64-bit division, and positions rarely need it. A driver that is told to skip its own
// declarations of the built-ins, as PoCL is in most tests, takes them from INGOT_BUILTINS.
constexpr std::string_view preamble = R"(#pragma OPENCL FP_CONTRACT OFF
#ifdef INGOT_BUILTINS
#include INGOT_BUILTINS
#endif
static long quotient(long a, long b) { return (a | b) >> 32 ? a / b : (uint)a / (uint)b; }
static long divide(long a, long b, ulong reciprocal) {
  return mul_hi((ulong)a << 1, reciprocal) >> (64 - clz(b - 1));
}
)";

// Not needed by OpenCL C 1.2, but some compilers still ask for it.
constexpr std::string_view f64_pragma = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";

constexpr int prefetch_bytes = 2048;

std::string piece_name(std::size_t slot, std::size_t piece) {
  return fmt::format("array{}_{}", slot, piece);
}

// A function that finds a byte of an array with this many pieces.
std::string piece_finder(std::size_t pieces) {
  std::string parameters;
  std::string choice;
  for (std::size_t i = 0; i < pieces; ++i) {
    parameters += fmt::format(", __global uchar* p{}", i);
    choice += i + 1 < pieces ? fmt::format("piece == {0} ? p{0} : ", i) : fmt::format("p{}", i);
  }
  return fmt::format(R"(static __global uchar* among{}(long at, int shift{}) {{
  const long piece = at >> shift;
  return ({}) + (at - (piece << shift));
}}
)",
                     pieces, parameters, choice);
}

}  // namespace

std::vector<const ir::Program*> functions_of(const jit::Kernel& kernel) {
  const jit::Reducer& reducer = kernel.reducer;
  const jit::Loop& loop = kernel.loop;
  std::vector functions{&kernel.body, &reducer.merge,  &reducer.finish, &loop.start,
                        &loop.step,   &loop.condition, &loop.finish,    &kernel.transform.finish};
  const auto add = [&](const jit::Pass& pass) {
    functions.insert(functions.end(), {&pass.start, &pass.update, &pass.merge, &pass.conclude});
  };
  std::ranges::for_each(reducer.passes, add);
  if (reducer.retry) {
    add(reducer.retry->pass);
    functions.push_back(&reducer.retry->repair);
  }
  if (kernel.row_steps == nullptr) return functions;
  for (const jit::RowStep& step : kernel.row_steps->steps)
    std::ranges::copy(functions_of(step.kernel), std::back_inserter(functions));
  return functions;
}

bool uses_f64(const jit::Kernel& kernel) {
  return std::ranges::any_of(functions_of(kernel), [](const ir::Program* function) {
    return std::ranges::any_of(function->code, [](const ir::Instr& instr) {
      return part_type(instr.type) == ir::Type::f64;
    });
  });
}

AxisSet AxisSet::leading(char letter, std::size_t count) {
  AxisSet axes{letter, std::vector<std::size_t>(count)};
  std::iota(axes.numbers.begin(), axes.numbers.end(), 0);
  return axes;
}

std::string AxisSet::extent() const {
  std::string product;
  for (const std::size_t axis : numbers) {
    product += (product.empty() ? "" : " * ") + Signature::extent(letter, axis);
  }
  return product.empty() ? "1l" : product;
}

SourceWriter::SourceWriter(const jit::Kernel& kernel, const jit::Geometry& geometry,
                           const Signature& signature)
    : kernel_(kernel), geometry_(geometry), signature_(signature) {}

Names SourceWriter::parameters(const EntryPoint& entry) const {
  Names buffers;
  Names words;
  for (const auto name : entry.scratch) buffers.push_back(fmt::format("__global ulong* {}", name));
  for (const auto name : entry.words) words.push_back(fmt::format("long {}", name));
  for (const auto name : entry.divisors) words.push_back("long " + Signature::reciprocal(name));
  if (!entry.has_operands) return buffers + words;
  const auto& slots = signature_.layout().slots;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    for (std::size_t piece = 0; piece < slots[slot].pieces; ++piece) {
      buffers.push_back("__global uchar* " + piece_name(slot, piece));
    }
  }
  const std::size_t direct = signature_.direct_words();
  if (direct < signature_.words().size()) buffers.emplace_back("__global const long* spilled");
  for (std::size_t i = 0; i < direct; ++i) words.push_back("long " + signature_.words()[i]);
  return buffers + words;
}

void SourceWriter::entry_point(const EntryPoint& entry, const Writer& inside) {
  line("\n__kernel __attribute__((reqd_work_group_size({}, 1, 1))) void {}(", entry.group_size,
       entry.name);
  const Names list = parameters(entry);
  for (std::size_t i = 0; i < list.size(); ++i) {
    line("    {}{}", list[i], i + 1 < list.size() ? ',' : ')');
  }
  block("", [&] {
    const auto& words = signature_.words();
    const std::size_t direct = signature_.direct_words();
    for (std::size_t i = direct; entry.has_operands && i < words.size(); ++i) {
      line("const long {} = spilled[{}];", words[i], i - direct);
    }
    line("const long lid = get_local_id(0), group = get_group_id(0), item = group * {} + lid;",
         entry.group_size);
    if (entry.group_size == 1) touch_constants();
    inside();
  });
}

std::string SourceWriter::divide(std::string_view name, std::string_view position,
                                 std::string_view divisor) {
  std::string rest = fresh("rest");
  line("const long {} = divide({}, {}, {});", rest, position, divisor,
       Signature::reciprocal(divisor));
  line("const long {} = {} - {} * {};", name, position, rest, divisor);
  return rest;
}

void SourceWriter::locate(const AxisSet& axes, std::string position) {
  if (axes.numbers.empty()) return;
  for (std::size_t i = axes.numbers.size() - 1; i > 0; --i) {
    const std::size_t axis = axes.numbers[i];
    position = divide(fmt::format("{}{}", axes.letter, axis), position,
                      Signature::extent(axes.letter, axis));
  }
  line("const long {}{} = {};", axes.letter, axes.numbers[0], position);
}

void SourceWriter::locate_kept(std::string_view position) {
  locate(AxisSet::leading('k', geometry_.kept.size()), std::string(position));
}

void SourceWriter::locate_inner(std::string_view position) {
  locate(AxisSet::leading('i', geometry_.inner.size()), std::string(position));
}

void SourceWriter::locate_kept(std::string_view row, std::string_view column) {
  const std::size_t last = geometry_.kept.size() - 1;
  locate(AxisSet::leading('k', last), std::string(row));
  line("const long k{} = {};", last, column);
}

std::string SourceWriter::terms(std::size_t operand, const AxisSet& axes) const {
  const jit::Axes& all = this->axes(axes.letter);
  std::string sum;
  for (const std::size_t axis : axes.numbers) {
    sum += Signature::term(axes.letter, axis, operand, all[axis].strides[operand]);
  }
  return sum;
}

std::string SourceWriter::terms(std::size_t operand) const {
  return terms(operand, AxisSet::leading('k', geometry_.kept.size())) +
         terms(operand, AxisSet::leading('i', geometry_.inner.size()));
}

std::string SourceWriter::index_of(std::size_t operand) const {
  return Signature::offset(operand) + terms(operand);
}

std::string SourceWriter::element(std::size_t operand, ir::Storage storage,
                                  std::string_view index) const {
  const std::size_t number = signature_.layout().slot_of[operand];
  const ArraySlot& slot = signature_.layout().slots[number];
  if (slot.pieces == 1) {
    return fmt::format("((__global {}*){})[{}]", c_type(storage), piece_name(number, 0), index);
  }
  std::string pieces;
  for (std::size_t piece = 0; piece < slot.pieces; ++piece) {
    pieces += ", " + piece_name(number, piece);
  }
  return fmt::format("*(__global {}*)among{}(({}) * {}, {}{})", c_type(storage), slot.pieces, index,
                     size_of(storage), slot.shift, pieces);
}

void SourceWriter::write(std::size_t operand, ir::Storage storage, std::string_view value) {
  line("{} = {};", element(operand, storage, index_of(operand)),
       to_bits(loaded_type(storage), value));
}

Names SourceWriter::call(const ir::Program& function, const Names& arguments) {
  const auto table = [&](std::size_t number, ir::Storage storage, std::string_view index) {
    const std::size_t operand = kernel_.operands() + number;
    return element(operand, storage, fmt::format("{} + {}", Signature::offset(operand), index));
  };
  return translate(*this, function, arguments, {constants_, Signature::scalar, table});
}

std::string SourceWriter::input(std::size_t number, const std::string& index) const {
  const auto& storage = kernel_.inputs[number];
  return storage ? loaded(*storage, element(number, *storage, index)) : index;
}

Names SourceWriter::inputs(std::size_t first) const {
  Names values;
  for (std::size_t i = first; i < kernel_.inputs.size(); ++i) {
    values.push_back(input(i, index_of(i)));
  }
  return values;
}

Names SourceWriter::feeds(bool with_stores) {
  Names results = call(kernel_.body, inputs());
  const auto first_feed = results.end() - std::ssize(feed_types(kernel_));
  if (with_stores) write_stores({results.begin(), first_feed});
  results.erase(results.begin(), first_feed);
  return results;
}

void SourceWriter::write_stores(const Names& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    write(kernel_.first_store() + i, kernel_.stores[i], values[i]);
  }
}

void SourceWriter::prefetch_inputs() {
  // OpenCL's own `prefetch` does nothing on PoCL.
  line("#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))");
  for (std::size_t i = 0; i < kernel_.inputs.size(); ++i) {
    const auto& storage = kernel_.inputs[i];
    if (!storage || geometry_.inner.back().strides[i] != 1) continue;
    line("__builtin_prefetch((const void*)((size_t)&{} + {}));", element(i, *storage, index_of(i)),
         prefetch_bytes);
  }
  line("#endif");
}

// With AVX-512, scalar code selects a constant by a masked load. That takes hundreds of cycles for
// as long as nothing has read the constant's page, and a NaN's may never be read.
void SourceWriter::touch_constants() {
  line("#ifdef __AVX512F__");
  const std::string neighbour = fresh("neighbour");
  line("__constant int {} = 1;", neighbour);
  line("*(volatile __constant int*)&{};", neighbour);
  line("#endif");
}

void SourceWriter::write_outputs(const Names& values, std::size_t first) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    write(kernel_.first_output() + first + i, kernel_.outputs[first + i], values[i]);
  }
}

std::string SourceWriter::output_element(std::string_view index, std::size_t output) {
  const std::size_t operand = kernel_.first_output() + output;
  return element(operand, kernel_.outputs[output],
                 fmt::format("{} + {}", Signature::offset(operand), index));
}

std::string SourceWriter::finish() const {
  std::string text(uses_f64(kernel_) ? f64_pragma : "");
  text += preamble;
  std::set<std::size_t> splits;
  for (const ArraySlot& slot : signature_.layout().slots) {
    if (slot.pieces > 1 && splits.insert(slot.pieces).second) text += piece_finder(slot.pieces);
  }
  return text + constants_.definitions() + str();
}

}  // namespace ingot::opencl
