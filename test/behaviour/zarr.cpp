// Zarr arrays: computed on, damaged, and replaced safely. test/zarr exchanges them with Python.
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <map>

#include "test/support/numpy.hpp"

using namespace ingot;
using namespace ingot::test;
namespace fs = std::filesystem;

namespace {

std::string words(const std::vector<std::uint64_t>& values) {
  return {reinterpret_cast<const char*>(values.data()), 8 * values.size()};
}

struct Folder : TempFolder {
  const fs::path array_path = path() / "a.zarr";

  dim_t entries() const { return std::distance(fs::directory_iterator(path()), {}); }
  std::string member(const std::string& name) const { return array_path / name; }

  std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> files;
    for (const fs::path& each : fs::recursive_directory_iterator(array_path)) {
      if (is_regular_file(each)) files[each] = read_file(each);
    }
    return files;
  }

  // Four u8 in one chunk, with some of the metadata replaced.
  Array open_with(std::map<std::string, std::string> fields, const std::string& chunk = "") const {
    fields.insert({{"zarr_format", "3"},
                   {"node_type", R"("array")"},
                   {"shape", "[4]"},
                   {"data_type", R"("uint8")"},
                   {"chunk_grid", grid_of("[4]")},
                   {"chunk_key_encoding", R"({"name": "v2"})"},
                   {"fill_value", "9"},
                   {"codecs", R"(["bytes"])"}});
    std::string text;
    for (const auto& [key, value] : fields) text += fmt::format(R"(, "{}": {})", key, value);
    fs::remove_all(array_path);
    fs::create_directory(array_path);
    write_file(member("zarr.json"), "{" + text.substr(1) + "}");
    if (!chunk.empty()) write_file(member("0"), chunk);
    return open_zarr(array_path);
  }

  static std::string grid_of(std::string_view chunk) {
    return fmt::format(R"({{"name": "regular", "configuration": {{"chunk_shape": {}}}}})", chunk);
  }
  static std::string shards_of(std::string_view chunk, std::string_view index = R"(["bytes"])") {
    return fmt::format(R"([{{"name": "sharding_indexed", "configuration": {{"chunk_shape": {}, )"
                       R"("codecs": ["bytes"], "index_codecs": {}}}}}])",
                       chunk, index);
  }

  void check_refused(const std::map<std::string, std::string>& fields,
                     std::string_view cause) const {
    CHECK_THROWS(IoError, open_with(fields), "open_zarr", "a.zarr", cause);
  }
  void check_unreadable(const std::string& codecs, const std::string& chunk,
                        std::string_view cause) const {
    CHECK_THROWS(IoError, to_host(open_with({{"codecs", codecs}}, chunk)), "a.zarr", "'0'", cause);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(zarr, Folder)

BOOST_AUTO_TEST_CASE(every_type_keeps_its_bits) {
  for (const DType dtype : all_types) {
    const Host host = random_bits(dtype, {5, 7}, 1);
    save_zarr(array_path, to_array(host), {.chunks = {2, 4}});
    BOOST_TEST(same_bits(open_zarr(array_path), host), dtype);
    fs::remove_all(array_path);
  }
}

BOOST_AUTO_TEST_CASE(an_edge_chunk_is_padded_with_zeros) {
  save_zarr(array_path, reshape(arange(1, 13), {3, 4}), {.chunks = {2, 2}, .codec = "none"});
  BOOST_TEST(read_file(member("c/1/1")) == words({11, 12, 0, 0}));
}

BOOST_AUTO_TEST_CASE(a_chunk_of_negative_zeros_keeps_its_signs) {
  save_zarr(array_path, full({4}, -0.0, f32), {.chunks = {2}});
  BOOST_TEST(holds(open_zarr(array_path), f32, {-0.0L, -0.0L, -0.0L, -0.0L}));
}

BOOST_AUTO_TEST_CASE(the_bytes_depend_on_neither_threads_nor_memory) {
  const Array a = to_array(uniform_data(f32, {300, 500}, 2, 0, 9));
  for (const char* codec : {"zstd", "blosc", "gzip"}) {
    save_zarr(array_path, a, {.chunks = {64, 70}, .codec = codec});
    const auto first = contents();
    fs::remove_all(array_path);
    const ScopedThreads one(1);
    save_zarr(array_path, a, {.chunks = {64, 70}, .codec = codec}, {.memory_limit = 128 << 10});
    BOOST_TEST((contents() == first), codec);
    BOOST_TEST(first.size() == 5U * 8U + 1U);
    fs::remove_all(array_path);
  }
}

BOOST_AUTO_TEST_CASE(results_do_not_depend_on_the_chunks) {
  const Array stored = to_array(cancelling_data(f32, {2100, 60}, 3));
  const auto results = [](const Array& x) {
    return std::vector{sum(x), var(x, {.axis = 0}), sum(x, {.axis = 1}), cumsum(x, {.axis = 0})(-1),
                       take(x, array({2099, 3, 1000}), 0)};
  };
  for (const Shape& chunk : {Shape{2100, 1}, {33, 60}, {150, 17}}) {
    save_zarr(array_path, stored, {.chunks = chunk});
    const std::vector<Array> got = results(open_zarr(array_path)), expected = results(stored);
    for (std::size_t i = 0; i < got.size(); ++i) {
      eval(got[i], {.memory_limit = 512 << 10});
      BOOST_TEST(same_bits(got[i], expected[i]), chunk << ", result " << i);
    }
    fs::remove_all(array_path);
  }
}

BOOST_AUTO_TEST_CASE(other_kinds_of_work_read_chunks_too,
                     *boost::unit_test::label("long_on_opencl")) {
  const Array stored = to_array(uniform_data(f32, {300, 200}, 4));
  const auto results = [](const Array& x) {
    const Index mid{1, -1}, lo{0, -2}, hi{2, end};
    Array u = x;
    for (int step = 0; step < 4; ++step)
      u(mid, mid) = 0.25 * (u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
    const auto decay = [](const Array& before, const Array& now) {
      return std::pair{now + before / 2, before};
    };
    return std::vector{u,
                       x(x > 0.5),
                       matmul(transpose(x), x),
                       histogram(x, {.bins = 9, .lo = -1, .hi = 1}),
                       top_k(x, 3, {.axis = 0}).values,
                       median(x, {.axis = 1}),
                       concat({x, roll(x, 7)}),
                       scan(decay, zeros({}, f32), x).second,
                       compile([](const Array& a) { return a - mean(a); })(x)};
  };
  save_zarr(array_path, stored, {.chunks = {70, 30}});
  const std::vector<Array> got = results(open_zarr(array_path)), expected = results(stored);
  for (std::size_t i = 0; i < got.size(); ++i) {
    const fs::path result = path() / std::to_string(i);
    const Shape chunks = got[i].shape().size() == 2 ? Shape{45, 64} : Shape{999};
    save_zarr(result, got[i], {.chunks = chunks}, {.memory_limit = 2 << 20});
    BOOST_TEST(same_bits(open_zarr(result), expected[i]), "result " << i);
  }
}

BOOST_AUTO_TEST_CASE(a_slice_leaves_other_chunks_unread) {
  save_zarr(array_path, reshape(arange(64), {8, 8}), {.chunks = {4, 4}});
  write_file(member("c/0/1"), "damaged");
  const Array a = open_zarr(array_path);
  BOOST_TEST(holds(a({2, 6}, 3), i64, {19, 27, 35, 43}));
  CHECK_THROWS(IoError, to_host(a(0)), "open_zarr", "a.zarr", "'c/0/1'", "damaged");
}

BOOST_AUTO_TEST_CASE(damaged_chunks_are_refused) {
  for (const std::string codec : {"zstd", "blosc", "gzip"}) {
    BOOST_TEST_CONTEXT(codec) {
      const auto stored = [&](dim_t count) {
        save_zarr(path() / "other", zeros({count}, u8), {.codec = codec});
        const std::string chunk = read_file(path() / "other/c/0");
        fs::remove_all(path() / "other");
        return chunk;
      };
      const std::string codecs = fmt::format(R"(["bytes", "{}"])", codec), sound = stored(4);
      BOOST_TEST(holds(open_with({{"codecs", codecs}}, sound), u8, {0, 0, 0, 0}));
      check_unreadable(codecs, stored(100'000), "inflates beyond the 4 bytes");
      check_unreadable(codecs, stored(3), "holds 3 bytes");
      check_unreadable(codecs, sound.substr(0, sound.size() - 1), "damaged");
      check_unreadable(codecs, std::string(2000, 'x'), "stores 2000 bytes");
    }
  }
  check_unreadable(R"(["bytes"])", "abc", "stores 3 bytes");
  check_unreadable(R"(["bytes", "crc32c"])", "abcdefgh", "checksum is wrong");
  check_unreadable(R"(["bytes", "crc32c"])", "ab", "too short");
}

BOOST_AUTO_TEST_CASE(damaged_shards_are_refused) {
  const std::string codecs = shards_of("[2]");
  constexpr std::uint64_t none = ~std::uint64_t{0};
  BOOST_TEST(holds(open_with({{"codecs", codecs}}, "\1\2\3" + words({none, none, 1, 2})), u8,
                   {9, 9, 2, 3}));
  check_unreadable(codecs, "abcd" + words({0, 2, 1, 2}), "overlap at byte 1");
  check_unreadable(codecs, "abcd" + words({0, 2, 3, 2}), "2 bytes at byte 3");
  check_unreadable(codecs, "abcd" + words({0, 2, 2, none}), "at byte 2");
  check_unreadable(codecs, "abcd" + words({0, 2}), "cut short");
  check_unreadable(shards_of("[2]", R"(["bytes", "crc32c"])"),
                   "abcd" + words({0, 2, 2, 2}) + "efgh", "checksum is wrong");
}

BOOST_AUTO_TEST_CASE(damaged_or_unknown_metadata_is_refused) {
  BOOST_TEST(holds(open_with({{"more", R"({"must_understand": false})"},
                              {"attributes", std::string(99'999, '[') + std::string(99'999, ']')}}),
                   u8, {9, 9, 9, 9}));
  check_refused({{"shape", "[4"}}, "'zarr.json': it is damaged");
  check_refused({{"zarr_format", "4"}}, "zarr_format");
  check_refused({{"shape", "[-4]"}}, "integers from 0 on");
  check_refused({{"shape", "[4, 4]"}}, "2 axes");
  check_refused({{"shape", "[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]"}}, "up to 16");
  check_refused({{"shape", "[4294967296, 4294967296]"}}, "more elements");
  check_refused({{"chunk_grid", grid_of("[0]")}}, "extent of 0");
  check_refused({{"chunk_grid", grid_of("[2147483649]")}}, "exceed 2");
  check_refused({{"chunk_grid", R"({"name": "rectilinear"})"}}, "rectilinear");
  check_refused({{"data_type", R"("int4")"}}, "int4");
  check_refused({{"fill_value", "256"}}, "256 is no uint8");
  check_refused({{"codecs", R"(["bytes", "pickle"])"}}, "pickle");
  check_refused({{"codecs", "[]"}}, "lack \"bytes\"");
  check_refused({{"codecs", shards_of("[3]")}}, "do not divide");
  check_refused({{"codecs", shards_of("[1]")}, {"chunk_grid", grid_of("[1048577]")}}, "1048576");
  check_refused(
      {{"chunk_key_encoding", R"({"name": "v2", "configuration": {"separator": "/../"}})"}},
      "separator");
  check_refused({{"storage_transformers", R"([{"name": "manifest"}])"}}, "manifest");
  check_refused({{"more", "{}"}}, "extension \"more\"");
  check_refused({{"more", std::string(99, '[')}}, "levels deep");
  check_refused({{"attributes", '"' + std::string(16 << 20, 'x') + '"'}}, "up to 16");
  CHECK_THROWS(IoError, open_zarr(path()), "no zarr.json or .zarray");
  CHECK_THROWS(IoError, open_zarr(path() / "none"), "No such file");
  CHECK_THROWS(IoError, open_zarr(member("zarr.json")), "is a folder");
}

BOOST_AUTO_TEST_CASE(a_chunk_that_exceeds_the_limit_is_refused) {
  const Array a = open_with({{"chunk_grid", grid_of("[1000000000]")}});
  CHECK_THROWS(ResourceError, (eval(a, {.memory_limit = 1 << 20})), "a.zarr", "smaller chunks");
}

BOOST_AUTO_TEST_CASE(no_link_inside_is_followed) {
  save_zarr(path() / "other", arange(4));
  for (const char* name : {"zarr.json", "c", "c/0"}) {
    fs::copy(path() / "other", array_path, fs::copy_options::recursive);
    fs::remove_all(member(name));
    fs::create_symlink(path() / "other" / name, member(name));
    CHECK_THROWS(IoError, to_host(open_zarr(array_path)), "a.zarr", "is a link");
    if (name != std::string("zarr.json")) save_zarr(array_path, arange(2));
    fs::remove_all(array_path);
  }
  BOOST_TEST(holds(open_zarr(path() / "other"), i64, {0, 1, 2, 3}));
  const Array piped = open_with({});
  BOOST_TEST(mkfifo(member("0").c_str(), 0600) == 0);
  CHECK_THROWS(IoError, to_host(piped), "not a regular file");
}

BOOST_AUTO_TEST_CASE(an_array_is_replaced_only_by_a_whole_one) {
  save_zarr(array_path, arange(100'000), {.chunks = {1000}});
  fs::permissions(array_path, fs::perms::owner_all | fs::perms::group_exec);
  const auto before = contents();
  std::stop_source stop;
  const RunOptions run{.stop = stop.get_token(),
                       .progress = [&](Progress now) { now.done > 0 && stop.request_stop(); },
                       .memory_limit = 256 << 10};
  const Array old = open_zarr(array_path);
  CHECK_THROWS(Cancelled, (save_zarr(array_path, old + 1, {.chunks = {700}}, run)));
  BOOST_TEST((contents() == before));
  BOOST_TEST(entries() == 1);

  fs::create_symlink("a.zarr", path() / "link");
  save_zarr(path() / "link/", old + 1);
  BOOST_TEST(same_bits(open_zarr(array_path), arange(100'000) + 1));
  BOOST_TEST(contents().size() == 2U);
  BOOST_TEST(entries() == 2);
  BOOST_TEST(
      (fs::status(array_path).permissions() == (fs::perms::owner_all | fs::perms::group_exec)));
  CHECK_THROWS(IoError, to_host(old), "replaced after it was opened");
}

BOOST_AUTO_TEST_CASE(a_full_disk_leaves_the_old_array, *skip_if(on_opencl, "it forks")) {
  save_zarr(array_path, arange(3));
  const auto before = contents();
  BOOST_TEST(true_in_child([&] {
    const rlimit small{100'000, 100'000};
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const auto save = [&] { save_zarr(array_path, arange(500'000), {.codec = "none"}); };
    return static_cast<bool>(throws(typeid(IoError), save, {"a.zarr", "'c/", "too large"}));
  }));
  BOOST_TEST((contents() == before));
  BOOST_TEST(entries() == 1);
}

BOOST_AUTO_TEST_CASE(a_link_that_leads_to_itself_is_refused) {
  for (const char* target : {"a.zarr", "missing/../a.zarr"}) {
    fs::create_symlink(target, array_path);
    CHECK_THROWS(IoError, save_zarr(array_path, arange(3)), "a.zarr", "symbolic links");
    fs::remove(array_path);
  }
}

BOOST_AUTO_TEST_CASE(nothing_else_is_replaced) {
  write_file(array_path, "precious");
  CHECK_THROWS(IoError, save_zarr(array_path, arange(3)), "save_zarr", "a.zarr", "not replaced");
  fs::remove(array_path);
  fs::create_directory(array_path);
  for (const auto& [name, text] : {std::pair{"notes.txt", "precious"},
                                   {".zgroup", R"({"zarr_format": 2})"},
                                   {"zarr.json", R"({"zarr_format": 3, "node_type": "group"})"}}) {
    write_file(member(name), text);
    CHECK_THROWS(IoError, save_zarr(array_path, arange(3)), "not replaced");
    BOOST_TEST(read_file(member(name)) == text);
    fs::remove(member(name));
  }
  BOOST_TEST(entries() == 1);
  save_zarr(array_path, arange(3));
  BOOST_TEST(holds(open_zarr(array_path), i64, {0, 1, 2}));
}

BOOST_AUTO_TEST_CASE(wrong_options_are_rejected) {
  CHECK_REJECTS((save_zarr(array_path, arange(3), {.codec = "lzma"})), "save_zarr", "lzma", "zstd");
  CHECK_REJECTS((save_zarr(array_path, arange(3), {.chunks = {2, 2}})), "chunks have 2");
  CHECK_REJECTS((save_zarr(array_path, arange(3), {.chunks = {0}})), "extent of 0");
  CHECK_THROWS(IoError, save_zarr(path() / "no/a.zarr", arange(3)), "No such file");
  BOOST_TEST(entries() == 0);
}

BOOST_AUTO_TEST_SUITE_END()
