#include "jit/opencl/patterns/transform/ends.hpp"

#include "jit/kernel/fourier/epilogue.hpp"

namespace ingot::opencl::transforms {

using Kind = jit::Transform::Kind;

bool Ends::writes_pairs(const Plan& plan) { return plan.is_packed && plan.kind == Kind::from_real; }

dim_t Ends::indices_written(const Plan& plan) {
  return writes_pairs(plan) ? plan.core / 2 + 1 : plan.outputs;
}

Names Ends::feeds_at(std::string_view position) const {
  SourceWriter& source = math_.source;
  const jit::Kernel& kernel = source.kernel();
  const Types types = feed_types(kernel);
  Names feeds = source.variables("feed", types, Names(types.size(), "0"));
  const dim_t whole = plan_.kind == Kind::to_real ? plan_.length / 2 + 1 : plan_.length;
  const bool is_padded = volume(source.axes('i')) < whole;
  const std::string guard = fmt::format("if (({}) < {})", position, Signature::extent('i', 0));
  source.block(is_padded ? guard : "", [&] {
    source.locate_inner(position);
    // The epilogue's inputs have the result's length, so they must not be read here.
    Names inputs(kernel.inputs.size(), "0");
    for (std::size_t i = 0; i < jit::fourier::first_epilogue_input(kernel); ++i)
      inputs[i] = source.input(i, source.index_of(i));
    source.assign(feeds, source.call(kernel.body, inputs));
  });
  return feeds;
}

std::string Ends::element_at(std::string_view position) const {
  const Names feeds = feeds_at(position);
  return math_.named(fmt::format("(number)({}, {})", feeds[0], feeds.size() > 1 ? feeds[1] : "0"));
}

// Both of a pair untangle it, since they may lie in different tiles.
std::string Ends::tangled_input(const std::string& j) const {
  const dim_t h = plan_.core;
  const std::string k = math_.source.fresh("low");
  math_.source.line("const place {0} = {1} <= {2} ? {1} : {3} - {1};", k, j, h / 2, h);
  const auto read = [&](std::string_view position) {
    return math_.named(
        fmt::format("(number)({0}.x, {1} == 0 ? 0 : {0}.y)", element_at(position), k));
  };
  const std::string high = read(fmt::format("{} - {}", h, k)), low = read(k);
  const Names both = math_.untangle(high, low, tables_.untangling_root(k));
  return swapped(fmt::format("{} == {} ? {} : {}", j, k, both[1], both[0]));
}

std::string Ends::core_input(const std::string& j) const {
  if (plan_.kind == Kind::inverse) return swapped(element_at(j));
  if (plan_.kind == Kind::to_real) {
    if (plan_.is_packed) return tangled_input(j);
    const dim_t n = plan_.length;
    const std::string x = element_at(fmt::format("{0} <= {1} ? {0} : 0", j, n / 2));
    return fmt::format("2 * {0} % {1} == 0 ? (number)(0, {2}.x) : 2 * {0} < {1} ? {3} : {4}", j, n,
                       x, swapped(x + " + " + x), zero);
  }
  if (!plan_.is_packed) return element_at(j);
  const std::string even = feeds_at(fmt::format("2l * {}", j))[0];
  return fmt::format("(number)({}, {})", even, feeds_at(fmt::format("2l * {} + 1", j))[0]);
}

std::string Ends::read(const std::string& j) const {
  if (!plan_.convolves()) return core_input(j);
  SourceWriter& source = math_.source;
  std::string padded = source.fresh("padded");
  source.line("number {} = {};", padded, zero);
  source.block(fmt::format("if ({} < {})", j, plan_.inputs),
               [&] { source.assign({padded}, {math_.times(core_input(j), tables_.chirp(j))}); });
  return padded;
}

void Ends::finish(std::string_view position, Names parts) const {
  SourceWriter& source = math_.source;
  const jit::Kernel& kernel = source.kernel();
  for (std::string& part : parts)
    part = math_.scaled(part, scale_of(plan_, kernel.transform.scale));
  source.block("", [&] {
    source.locate_inner(position);
    const Names others = source.inputs(jit::fourier::first_epilogue_input(kernel));
    source.write_outputs(source.call(kernel.transform.finish, parts + others));
  });
}

void Ends::finish_number(std::string_view position, const std::string& number) const {
  finish(position, {number + ".x", number + ".y"});
}

void Ends::write(const std::string& k, const Finished& finished) const {
  const auto core_result = [&](const std::string& index) {
    return plan_.convolves() ? math_.times(swapped(finished(index)), tables_.chirp(index))
                             : math_.named(finished(index));
  };
  const std::string z = core_result(k);
  if (writes_pairs(plan_)) {
    const std::string mirrored = fmt::format("({} - {})", plan_.core, k);
    const std::string other = core_result(fmt::format("({} == 0 ? 0 : {})", k, mirrored));
    const Names both = math_.untangle(z, other, tables_.untangling_root(k));
    finish_number(k, both[0]);
    math_.source.block(fmt::format("if ({} != {})", k, mirrored),
                       [&] { finish_number(mirrored, both[1]); });
  } else if (plan_.is_packed) {
    finish(fmt::format("2l * {}", k), {z + ".y"});
    finish(fmt::format("2l * {} + 1", k), {z + ".x"});
  } else if (plan_.kind == Kind::to_real) {
    finish(k, {z + ".y"});
  } else if (plan_.kind == Kind::from_real) {
    finish(k, {z + ".x", fmt::format("2 * {} % {} == 0 ? 0 : {}.y", k, plan_.length, z)});
  } else {
    finish_number(k, plan_.kind == Kind::inverse ? swapped(z) : z);
  }
}

}  // namespace ingot::opencl::transforms
