// Each stated limit is reached, and input past it is refused by name, in a process that is allowed
// little memory and time.
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <iostream>

#include "test/support/test.hpp"

namespace ingot::test {
namespace {

constexpr dim_t most_elements = dim_t{1} << 59;
constexpr dim_t most = std::numeric_limits<dim_t>::max();

// One second of processor time, and 32 MiB more address space.
bool true_under_caps(const std::function<bool()>& body) {
  return true_in_child([&] {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * static_cast<rlim_t>(getpagesize()) + (32 << 20);
    const rlimit space{bytes, bytes};
    const rlimit seconds{1, 1};
    return setrlimit(RLIMIT_AS, &space) == 0 && setrlimit(RLIMIT_CPU, &seconds) == 0 && body();
  });
}

bool is_refused(const std::type_info& kind, const std::function<void()>& action,
                std::string_view words) {
  return true_under_caps([&] {
    const Verdict verdict = throws(kind, action, {words});
    if (!verdict) std::cerr << verdict.message() << '\n';
    return !!verdict;
  });
}

#define CHECK_REFUSED(Kind, words, ...) \
  BOOST_TEST(is_refused(typeid(Kind), [&] { (void)(__VA_ARGS__); }, words), #__VA_ARGS__)

Shape of_rank(std::size_t rank) { return std::vector<dim_t>(rank, 1); }

struct Files : TempFolder {
  // Of version 2, whose header may claim 4 GiB. The file is sparse, and as long as that.
  std::string npy(const std::string& extents, std::uint32_t header_bytes = 65'535,
                  std::string_view type = "f4") const {
    const std::string name = file("a.npy");
    std::string text =
        fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({})}}", type, extents);
    text.resize(std::min(header_bytes, 1U << 17), ' ');
    std::string start("\x93NUMPY\2\0", 8);
    for (int shift = 0; shift < 32; shift += 8) start += static_cast<char>(header_bytes >> shift);
    std::ofstream(name, std::ios::binary) << start << text;
    std::filesystem::resize_file(name, start.size() + header_bytes + sizeof(float));
    return name;
  }
};

std::string unit_extents(int count) {
  std::string text;
  while (count-- > 0) text += "1,";
  return text;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(limits)

BOOST_AUTO_TEST_CASE(the_caps_hold) {
  CHECK_REFUSED(std::bad_alloc, "", std::vector<char>(64 << 20));
  CHECK_REFUSED(ResourceError, "the system refused", eval(ones({16 << 20})));
}

BOOST_AUTO_TEST_CASE(axes) {
  const Array deepest = ones(of_rank(16));
  BOOST_TEST(true_under_caps([&] { return sum(deepest + deepest).item<int>() == 2; }));
  CHECK_REFUSED(UsageError, "16 axes", ones(of_rank(17)));
  CHECK_REFUSED(UsageError, "16 axes", ones(of_rank(1'000'000)));
  CHECK_REFUSED(UsageError, "16 axes", expand_dims(deepest, 0));
  CHECK_REFUSED(UsageError, "16 axes", deepest(newaxis));
  CHECK_REFUSED(UsageError, "16 axes", stack({deepest, deepest}));
  CHECK_REFUSED(UsageError, "16 axes", take(deepest, zeros({1, 1}, i64), 0));
}

BOOST_AUTO_TEST_CASE(elements) {
  const Array longest = arange(most_elements);
  BOOST_TEST(true_under_caps([&] { return longest(-1).item<dim_t>() == most_elements - 1; }));
  CHECK_REFUSED(UsageError, "2^59", zeros({most_elements + 1}));
  CHECK_REFUSED(UsageError, "2^59", zeros({most, most, 0}));
  CHECK_REFUSED(UsageError, "2^59", arange(most));
  CHECK_REFUSED(UsageError, "2^59", arange(0.0, 1e300, 1.0));
  CHECK_REFUSED(UsageError, "2^59", linspace(0, 1, most));
  CHECK_REFUSED(UsageError, "2^59", eye(dim_t{1} << 32));
  CHECK_REFUSED(UsageError, "2^59", random::Generator(1).uniform({most}));
  CHECK_REFUSED(UsageError, "2^59", broadcast_to(longest, {2, most_elements}));
  CHECK_REFUSED(UsageError, "2^59", longest + ones({2, 1}));
  CHECK_REFUSED(UsageError, "2^59", concat(std::vector(40, longest)));
  CHECK_REFUSED(UsageError, "2^59", stack({longest, longest}));
  CHECK_REFUSED(UsageError, "2^59", tile(longest, {most}));
  CHECK_REFUSED(UsageError, "2^59", repeat(longest, most));
  CHECK_REFUSED(UsageError, "2^59", bincount(zeros({1}, i64), most));
}

BOOST_AUTO_TEST_CASE(bytes) {
  const Array longest = arange(most_elements / 2).astype(c128);
  BOOST_TEST(true_under_caps([&] { return real(longest(7)).item<int>() == 7; }));
  CHECK_REFUSED(ResourceError, "4 EiB", eval(longest));
  CHECK_REFUSED(UsageError, "2^62", ones({most_elements / 2 + 1}, c128));
  CHECK_REFUSED(UsageError, "2^62", arange(most_elements).astype(c128));
  CHECK_REFUSED(UsageError, "2^62", broadcast_to(longest, {2, most_elements / 2}));
  CHECK_REFUSED(UsageError, "2^62", open_raw("absent", c128, {most_elements}));
}

BOOST_AUTO_TEST_CASE(transforms) {
  constexpr dim_t longest = dim_t{1} << 48;
  const Array pair = ones({2}, c128);
  for (const dim_t n : {longest, longest - 59}) {  // the second is prime
    CHECK_REFUSED(ResourceError, "memory", eval(fft::fft(pair, {.n = n})(0)));
    CHECK_REFUSED(ResourceError, "memory", eval(fft::irfft(pair, {.n = n})(0)));
  }
  CHECK_REFUSED(UsageError, "2^48", fft::fft(pair, {.n = longest + 1}));
  CHECK_REFUSED(UsageError, "2^48", fft::irfft(pair, {.n = most}));
  CHECK_REFUSED(UsageError, "2^48", fft::rfftn(arange(most_elements)));
  CHECK_REFUSED(UsageError, "2^59", fft::fft(ones({1 << 16, 2}), {.n = longest}));
}

BOOST_AUTO_TEST_CASE(terms_bins_and_threads) {
  const Array terms = ones({(dim_t{1} << 38) + 1});
  CHECK_REFUSED(UsageError, "2^38", exact_sum(terms));
  CHECK_REFUSED(UsageError, "2^38", histogram(terms, {.lo = 0, .hi = 1, .weights = terms}));
  CHECK_REFUSED(UsageError, "2^38", segment_sum(terms, zeros(terms.shape(), i64), 1));
  CHECK_REFUSED(UsageError, "2^38", histogram(terms, {.weights = terms}));
  CHECK_REFUSED(UsageError, "2^38", bincount(zeros(terms.shape(), i64), terms));
  CHECK_REFUSED(UsageError, "2^30", histogram(terms, (1 << 30) + 1));
  CHECK_REFUSED(UsageError, "1024", set_threads(1025));
}

BOOST_AUTO_TEST_CASE(what_an_evaluation_stores) {
  const Array longest = arange(most_elements);
  CHECK_REFUSED(ResourceError, "INGOT_MEMORY_LIMIT", eval(longest));
  CHECK_REFUSED(ResourceError, "to_vector", longest.to_vector<double>());
  CHECK_REFUSED(ResourceError, "memory_limit", eval(arange(1 << 20), {.memory_limit = 1 << 20}));
}

BOOST_FIXTURE_TEST_CASE(npy_headers, Files) {
  BOOST_TEST(true_under_caps([&] { return load_npy(npy(unit_extents(16))).ndim() == 16; }));
  for (const auto read : {load_npy, open_npy}) {
    CHECK_REFUSED(IoError, "the limit is 65535", read(npy("", 65'536)));
    CHECK_REFUSED(IoError, "the limit is 65535", read(npy("", 0xffff'ffff)));
    CHECK_REFUSED(IoError, "16 axes", read(npy(unit_extents(17))));
    CHECK_REFUSED(IoError, "16 axes", read(npy(unit_extents(30'000))));
    CHECK_REFUSED(IoError, "2^59", read(npy(fmt::format("{0}, {0}", most))));
    CHECK_REFUSED(IoError, "2^62", read(npy(fmt::format("{},", most_elements), 128, "c16")));
    CHECK_REFUSED(IoError, "2^63", read(npy(std::string(60'000, '9'))));
    CHECK_REFUSED(IoError, "damaged", read(npy(std::string(60'000, '('))));
    CHECK_REFUSED(IoError, "cut short", read(npy(fmt::format("{},", most_elements))));
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
