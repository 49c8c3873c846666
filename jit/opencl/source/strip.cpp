#include "jit/opencl/source/strip.hpp"

#include "jit/support/integers.hpp"

namespace ingot::opencl {
namespace {

// One operand's places in a strip.
class Places {
 public:
  Places(SourceWriter& source, const Strip& strip, std::size_t operand)
      : source_(source),
        strip_(strip),
        operand_(operand),
        stride_(source.axes(strip.letter)[strip.axis].strides[operand]),
        first_(source.fresh("at")) {
    source.line("const long {} = {};", first_, source.index_of(operand));
  }

  bool is_constant() const { return stride_ == 0; }
  /// The positions that one access takes.
  dim_t width() const {
    const bool is_vector =
        strip_.is_aligned && stride_ == 1 && storage_of(source_.kernel(), operand_);
    return is_vector ? strip_.width : 1;
  }

  /// The condition that a position exists, or nothing if it always does.
  std::string guard(dim_t position) const {
    if (strip_.room.empty() || position < std::max(strip_.width, strip_.certain)) return {};
    return fmt::format("{} < {}", start_of(position), strip_.room);
  }

  /// With `clamps`, a position that does not exist takes the first one's index.
  std::string index(dim_t position, bool clamps = false) const {
    std::string distance = start_of(position);
    if (clamps && !guard(position).empty())
      distance = fmt::format("{} ? {} : 0", guard(position), distance);
    return fmt::format("{} + (({}) + {}) * {}", first_, distance, position % strip_.width,
                       Signature::stride(strip_.letter, strip_.axis, operand_, stride_));
  }

  std::string type() const {
    return fmt::format("{}{}", c_type(storage()), width() > 1 ? std::to_string(width()) : "");
  }

  std::string place(std::string_view index) const {
    const std::string element = source_.element(operand_, storage(), index);
    return width() > 1 ? fmt::format("*(__global {}*)&{}", type(), element) : element;
  }

  std::string part(std::string_view vector, dim_t number) const {
    return width() > 1 ? fmt::format("{}.s{:x}", vector, number) : std::string(vector);
  }

  ir::Storage storage() const {
    return storage_of(source_.kernel(), operand_).value_or(ir::Storage::i64);
  }

 private:
  std::string start_of(dim_t position) const {
    const dim_t number = position / strip_.width;
    return number == 0 ? "0" : fmt::format("{} * {}", number, strip_.spacing);
  }

  SourceWriter& source_;
  const Strip& strip_;
  std::size_t operand_;
  dim_t stride_;
  std::string first_;
};

}  // namespace

Names load_strip(SourceWriter& source, const Strip& strip, std::size_t input) {
  const Places places(source, strip, input);
  // A missing position reads zeros. Those might lead a gather astray, so it then reads real inputs.
  const bool clamps = source.kernel().tables > 0;
  Names values;
  for (dim_t position = 0; position < strip.size(); position += places.width()) {
    const std::string index = places.index(position, clamps);
    if (places.is_constant() && position > 0) {
      values.push_back(values.front());
    } else if (!source.kernel().inputs[input]) {
      values.push_back(index);
    } else {
      const std::string bits = source.fresh("bits");
      const std::string guard = clamps ? "" : places.guard(position);
      source.line("const {} {} = {};", places.type(), bits,
                  guard.empty()
                      ? places.place(index)
                      : fmt::format("{} ? {} : ({})0", guard, places.place(index), places.type()));
      for (dim_t i = 0; i < places.width(); ++i)
        values.push_back(loaded(places.storage(), places.part(bits, i)));
    }
  }
  return values;
}

void store_strip(SourceWriter& source, const Strip& strip, std::size_t operand,
                 const Names& values) {
  const Places places(source, strip, operand);
  for (dim_t position = 0; position < strip.size(); position += places.width()) {
    std::string parts;
    for (dim_t i = 0; i < places.width(); ++i) {
      parts += fmt::format("{}({}){}", i > 0 ? ", " : "", c_type(places.storage()),
                           to_bits(loaded_type(places.storage()), values[as_size(position + i)]));
    }
    const std::string guard = places.guard(position);
    source.line("{}{} = ({})({});", guard.empty() ? "" : fmt::format("if ({}) ", guard),
                places.place(places.index(position)), places.type(), parts);
  }
}

std::vector<Names> transposed(const std::vector<Names>& lists, dim_t length) {
  std::vector<Names> others(as_size(length));
  for (const Names& list : lists) {
    for (std::size_t i = 0; i < others.size(); ++i) others[i].push_back(list[i]);
  }
  return others;
}

std::vector<Names> run_strip(SourceWriter& source, const Strip& strip,
                             const std::vector<Names>& inputs, bool with_stores) {
  const jit::Kernel& kernel = source.kernel();
  std::vector<Names> results = transposed(inputs, strip.size());
  for (Names& each : results) each = source.call(kernel.body, each);
  const std::vector<Names> stores = transposed(results, std::ssize(kernel.stores));
  for (std::size_t i = 0; with_stores && i < stores.size(); ++i)
    store_strip(source, strip, kernel.first_store() + i, stores[i]);
  for (Names& each : results) each.erase(each.begin(), each.begin() + std::ssize(stores));
  return results;
}

std::vector<Names> run_strip(SourceWriter& source, const Strip& strip, bool with_stores) {
  std::vector<Names> inputs(source.kernel().inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = load_strip(source, strip, i);
  return run_strip(source, strip, inputs, with_stores);
}

}  // namespace ingot::opencl
