#include "jit/opencl/source/strip.hpp"

#include "jit/support/integers.hpp"

namespace ingot::opencl {
namespace {

// The first operand with the same strides, whose arithmetic a compiler can then share. A single
// position gains too little for its source to depend on that.
std::size_t leader_of(const SourceWriter& source, const Strip& strip, std::size_t operand) {
  for (std::size_t other = 0; other < operand && strip.size() > 1; ++other) {
    const auto agree = [&](const jit::Axis& axis) {
      return axis.strides[other] == axis.strides[operand];
    };
    if (std::ranges::all_of(source.axes('k'), agree) &&
        std::ranges::all_of(source.axes('i'), agree))
      return other;
  }
  return operand;
}

// From a list for each operand to a list for each position, and back.
std::vector<Names> transposed(const std::vector<Names>& lists, dim_t length) {
  std::vector<Names> others(as_size(length));
  for (const Names& list : lists) {
    for (std::size_t i = 0; i < others.size(); ++i) others[i].push_back(list[i]);
  }
  return others;
}

// One operand's places in a strip.
class Places {
 public:
  Places(SourceWriter& source, const Strip& strip, std::size_t operand)
      : source_(source),
        strip_(strip),
        operand_(operand),
        leader_(leader_of(source, strip, operand)),
        stride_(source.axes(strip.letter)[strip.axis].strides[operand]),
        first_(source.fresh("at")) {
    source.line("const long {0} = {1} + (0{2}), {0}_pitch = {3} * {4};", first_,
                Signature::offset(operand), source.terms(leader_), strip.spacing, stride());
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
    return fmt::format("{} * {} < {}", number_of(position), strip_.spacing, strip_.room);
  }

  /// With `clamps`, a position that does not exist takes the first one's index.
  std::string index(dim_t position, bool clamps = false) const {
    const dim_t number = number_of(position), within = position % strip_.width;
    std::string index = first_;
    if (clamps && !guard(position).empty()) {
      index += fmt::format(" + ({} ? {} * {}_pitch : 0)", guard(position), number, first_);
    } else if (number > 0) {
      index += fmt::format(" + {} * {}_pitch", number, first_);
    }
    return within == 0 ? index : fmt::format("{} + {} * {}", index, within, stride());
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
  dim_t number_of(dim_t position) const { return strip_.skipped + position / strip_.width; }
  std::string stride() const {
    return Signature::stride(strip_.letter, strip_.axis, leader_, stride_);
  }

  SourceWriter& source_;
  const Strip& strip_;
  std::size_t operand_;
  std::size_t leader_;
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
      parts += fmt::format("{}({})({})", i > 0 ? ", " : "", c_type(places.storage()),
                           to_bits(loaded_type(places.storage()), values[as_size(position + i)]));
    }
    const std::string guard = places.guard(position);
    source.line("{}{} = ({})({});", guard.empty() ? "" : fmt::format("if ({}) ", guard),
                places.place(places.index(position)), places.type(), parts);
  }
}

std::vector<Names> run_body(SourceWriter& source, const jit::Kernel& kernel,
                            const std::vector<Names>& inputs, dim_t size,
                            const std::function<void(std::size_t, const Names&)>& store) {
  std::vector<Names> results = transposed(inputs, size);
  for (Names& each : results) each = source.call(kernel.body, each);
  const std::vector<Names> stores = transposed(results, std::ssize(kernel.stores));
  for (std::size_t i = 0; i < stores.size(); ++i) store(i, stores[i]);
  for (Names& each : results) each.erase(each.begin(), each.begin() + std::ssize(stores));
  return results;
}

std::vector<Names> run_strip(SourceWriter& source, const Strip& strip,
                             const std::vector<Names>& inputs, bool with_stores) {
  const jit::Kernel& kernel = source.kernel();
  return run_body(source, kernel, inputs, strip.size(), [&](std::size_t i, const Names& values) {
    if (with_stores) store_strip(source, strip, kernel.first_store() + i, values);
  });
}

std::vector<Names> run_strip(SourceWriter& source, const Strip& strip, bool with_stores) {
  std::vector<Names> inputs(source.kernel().inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = load_strip(source, strip, i);
  return run_strip(source, strip, inputs, with_stores);
}

}  // namespace ingot::opencl
