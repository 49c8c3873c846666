// A function as a value, and its plan run on buffers and numbers with no graph.
#include "runtime/device/cpu_backend.hpp"
#include "runtime/exec/run.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/inline.hpp"
#include "test/planner/planned.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(functions)

namespace {

// (x, s) -> (sum(x * s), cumsum(x) - that), of arrays that are gone afterwards.
graph::Function example() {
  const Array x = stored({3});
  const Array total = sum(x * 1.0F);
  return function_of({total, cumsum(x) - total});
}

std::vector<std::uint64_t> words_for(const graph::Function& function, float scale) {
  std::vector<std::uint64_t> words;
  for (const graph::Value& value : function) {
    const Scalar word = value.recipe.word_dtype == f64 ? Scalar(double{scale}) : Scalar(scale);
    words.push_back(value.kind() == graph::Kind::constant ? word.bits() : 0);
  }
  return words;
}

}  // namespace

BOOST_AUTO_TEST_CASE(data_and_constants_are_no_part_of_a_function) {
  const Array a = stored({4}), b = eval(ones({4}));
  const auto same = [](const graph::Function& f, const graph::Function& g) {
    return std::ranges::equal(f.encoding(), g.encoding());
  };
  BOOST_TEST(same(function_of({a * 2}), function_of({b * 3})));
  BOOST_TEST(!same(function_of({a * 2}), function_of({a + 2})));
}

BOOST_AUTO_TEST_CASE(one_executable_runs_on_any_buffers_and_numbers) {
  const graph::Function function = example();
  const exec::Fit fit = exec::look_up(function.encoding(), roomy, cpu_backend(), 0);
  for (const float scale : {1.0F, 10.0F}) {
    const Array x = array({scale, 2.0F, 3.0F});
    std::vector<storage::Buffer> buffers(function.size());
    buffers[0] = graph::node_of(x).buffer;
    exec::run(fit, {buffers, words_for(function, scale)}, cpu_backend(), {}, nullptr);
    std::vector<std::vector<float>> results;
    for (std::size_t id = 0; id < function.size(); ++id) {
      if (!function[id].usage.is_result) continue;
      results.push_back(graph::stored(buffers[id].shared(), function[id].shape, f32, Device::cpu())
                            .to_vector<float>());
    }
    const float total = (scale + 5) * scale;
    BOOST_TEST((results == std::vector<std::vector<float>>{
                               {total}, {scale - total, scale + 2 - total, scale + 5 - total}}));
  }
}

BOOST_AUTO_TEST_CASE(a_function_can_be_called_on_lazy_arrays) {
  const graph::Function function = example();
  std::vector<Array> results =
      inline_call(function, {{arange(3, f32) + 1}, Device::cpu(), words_for(function, 2)});
  std::erase_if(results, [](const Array& value) { return value.size() == 0; });
  BOOST_TEST(results.at(0).item<float>() == 12);
  BOOST_TEST((results.at(1).to_vector<float>() == std::vector<float>{-11, -9, -6}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
