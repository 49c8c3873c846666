// Archives as arrays. test/archives compares their contents with other libraries'.
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "test/support/numpy.hpp"

using namespace ingot;
using namespace ingot::test;
namespace fs = std::filesystem;

namespace {

struct Kind {
  std::string name;
  bool compress;
  std::optional<DType> absent;

  Archive open(const fs::path& path) const {
    if (name == "npz") return open_npz(path);
    return name == "hdf5" ? open_hdf5(path) : open_safetensors(path);
  }
  void save(const fs::path& path, const NamedArrays& arrays, const RunOptions& run = {}) const {
    if (name == "npz") return save_npz(path, arrays, {.compress = compress}, run);
    if (name == "hdf5") return save_hdf5(path, arrays, {.compress = compress}, run);
    save_safetensors(path, arrays, run);
  }
};

struct Files : TempFolder {
  fs::path one = file("one");

  template <class Test>
  void for_each_kind(Test test) const {
    for (const Kind& kind :
         {Kind{"npz", false, bf16}, Kind{"npz", true, bf16}, Kind{"hdf5", false, {}},
          Kind{"hdf5", true, {}}, Kind{"safetensors", false, c128}}) {
      BOOST_TEST_CONTEXT(kind.name << (kind.compress ? ", compressed" : "")) { test(kind); }
      fs::remove(one);
    }
  }
  dim_t count() const { return std::distance(fs::directory_iterator(path()), {}); }
};

// By this process, through system calls.
dim_t bytes_read_by(const std::function<void()>& body) {
  const auto so_far = [] { return std::stoll(read_file("/proc/self/io").substr(sizeof "rchar:")); };
  const dim_t before = so_far();
  body();
  return so_far() - before;
}

// It deflates quickly, to about a half.
Array table(dim_t rows, dim_t columns) {
  return random::Generator(3).integers(0, 1 << 13, {rows, columns}).astype(i32);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(archives, Files)

BOOST_AUTO_TEST_CASE(every_type_keeps_its_bits) {
  for_each_kind([&](const Kind& kind) {
    NamedArrays arrays;
    for (const DType dtype : all_types) {
      if (dtype != kind.absent)
        arrays.emplace_back(name_of(dtype), to_array(random_bits(dtype, {3, 9}, 1)));
    }
    kind.save(one, arrays);
    const Archive archive = kind.open(one);
    BOOST_TEST(archive.names().size() == arrays.size());
    for (const auto& [name, a] : arrays) BOOST_TEST(same_bits(archive[name], a));
    BOOST_TEST(!archive.attribute("f32", "scale_factor"));
    CHECK_THROWS(IoError, archive["f33"], one.string(), "no array 'f33'", "'f32'");
    if (kind.absent)
      CHECK_REJECTS((kind.save(one, {{"a", zeros({2}, *kind.absent)}})), "format has no");
  });
}

BOOST_AUTO_TEST_CASE(results_do_not_depend_on_the_format) {
  const Array a = to_array(cancelling_data(f32, {1201, 700}, 2));
  const auto results = [](const Array& x) {
    return std::vector{sum(x), sum(x, 0), var(x, 1), x({5, 900, 7}, {3, 9}) * 2};
  };
  const std::vector<Array> expected = results(a);
  eval(expected);
  for_each_kind([&](const Kind& kind) {
    kind.save(one, {{"before", arange(3).astype(u8)}, {"a", a}});
    const std::vector<Array> got = results(kind.open(one)["a"]);
    eval(got, {.memory_limit = 8 << 20});
    for (std::size_t i = 0; i < got.size(); ++i) BOOST_TEST(same_bits(got[i], expected[i]));
  });
}

BOOST_AUTO_TEST_CASE(an_array_outlives_its_archive_and_its_file) {
  const Array a = eval(table(700, 500));
  for_each_kind([&](const Kind& kind) {
    kind.save(one, {{"a", a}, {"b", a + 1}});
    const Array old = kind.open(one)["a"];
    kind.save(one, {{"a", kind.open(one)["b"]}, {"b", old}});
    const Archive swapped = kind.open(one);
    fs::remove(one);
    BOOST_TEST(same_bits(swapped["a"], a + 1));
    BOOST_TEST(same_bits(swapped["b"], a));
    BOOST_TEST(same_bits(old, a));
  });
}

BOOST_AUTO_TEST_CASE(streams_within_a_limit_in_any_order) {
  constexpr dim_t limit = 8 << 20;
  const Array a = table(4096, 1024);  // twice the limit
  const auto weighed = [](const Array& x) { return sum(cumsum(reshape(x, {-1}))); };
  const auto orders = [&](const Array& x) {
    return std::vector{sum(x, 0), weighed(flip(x)), sum(x({0, 2048}) * x({2048, 4096}), 1)};
  };
  const std::vector<Array> expected = orders(a);
  eval(expected);
  for_each_kind([&](const Kind& kind) {
    BOOST_TEST(peak_bytes_of([&] { kind.save(one, {{"a", a}}, {.memory_limit = limit}); }) <=
               limit);
    const auto size = static_cast<dim_t>(fs::file_size(one));
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const Array got = orders(kind.open(one)["a"])[i];
      const auto pass = [&] { eval({got}, {.memory_limit = limit}); };
      // Compiling reads files too.
      if (on_opencl()) eval({orders(kind.open(one)["a"])[i]}, {.memory_limit = limit});
      BOOST_TEST(bytes_read_by(pass) < 5 * size / 2, "order " << i);
      BOOST_TEST(same_bits(got, expected[i]));
    }
  });
}

BOOST_AUTO_TEST_CASE(a_loop_over_rows_keeps_its_chunks, *skip_if(on_opencl, "it counts reads")) {
  const Array a = eval(table(600, 500));
  for_each_kind([&](const Kind& kind) {
    kind.save(one, {{"a", a}, {"b", a + 1}});
    const auto size = static_cast<dim_t>(fs::file_size(one));
    const Archive archive = kind.open(one);
    // The second array may get the address of the first.
    for (const int added : {0, 1}) {
      const Array x = archive[added == 0 ? "a" : "b"];
      const auto loop = [&] {
        for (dim_t row = 0; row < a.dim(0); row += 20)
          BOOST_TEST(same_bits(x(row), a(row) + added));
      };
      loop();
      BOOST_TEST(bytes_read_by(loop) < size);
    }
  });
}

BOOST_AUTO_TEST_CASE(gathers_rows_that_repeat_and_overlap) {
  const Array a = eval(table(3000, 40));
  const Array rows = array({2999, 7, 8, 7, 1500, 0, 9, 2998, 8});
  const Array windows = reshape(array({90'000, 5, 20, 6, 119'970, 50}), {-1, 1}) + arange(30);
  for_each_kind([&](const Kind& kind) {
    kind.save(one, {{"a", a}});
    const Array x = kind.open(one)["a"];
    BOOST_TEST(same_bits(take(x, rows, 0), take(a, rows, 0)));
    BOOST_TEST(same_bits(sum(take(x, rows, 0), 0), sum(take(a, rows, 0), 0)));
    BOOST_TEST(same_bits(take(x, transpose(windows)), take(a, transpose(windows))));
    BOOST_TEST(same_bits(take(x, windows), take(a, windows)));
    BOOST_TEST(same_bits(take(x, flip(windows)), take(a, flip(windows))));
  });
}

BOOST_AUTO_TEST_CASE(progress_covers_all_arrays) {
  for_each_kind([&](const Kind& kind) {
    std::vector<Progress> reports;
    kind.save(one, {{"a", table(900, 500)}, {"none", zeros({0})}, {"b", table(300, 500)}},
              {.progress = [&](Progress now) { reports.push_back(now); }});
    BOOST_TEST(std::ranges::is_sorted(reports, {}, &Progress::done));
    BOOST_TEST(std::ranges::count(reports, 600'000, &Progress::total) == std::ssize(reports));
    BOOST_TEST(std::ranges::count(reports, 450'000, &Progress::done) > 0);
    BOOST_TEST(reports.back().done == 600'000);
  });
}

BOOST_AUTO_TEST_CASE(a_stopped_save_leaves_the_old_file) {
  for_each_kind([&](const Kind& kind) {
    write_file(one, "old");
    std::stop_source source;
    const RunOptions run{source.get_token(), [&](Progress now) {
                           if (now.done > 0) source.request_stop();
                         }};
    CHECK_THROWS(Cancelled, (kind.save(one, {{"a", table(9, 500)}, {"b", table(900, 500)}}, run)),
                 "");
    BOOST_TEST(read_file(one) == "old");
    BOOST_TEST(count() == 1);
  });
}

BOOST_AUTO_TEST_CASE(a_full_disk_leaves_the_old_file, *skip_if(on_opencl, "it forks")) {
  for_each_kind([&](const Kind& kind) {
    write_file(one, "old");
    BOOST_TEST(true_in_child([&] {
      const rlimit small{100'000, 100'000};
      (void)signal(SIGXFSZ, SIG_IGN);
      setrlimit(RLIMIT_FSIZE, &small);
      const auto save = [&] { kind.save(one, {{"a", table(900, 500)}}); };
      return static_cast<bool>(throws(typeid(IoError), save, {one.string(), "too large"}));
    }));
    BOOST_TEST(read_file(one) == "old");
    BOOST_TEST(count() == 1);
  });
}

BOOST_AUTO_TEST_CASE(refuses_bad_names) {
  const Array a = zeros({2});
  for_each_kind([&](const Kind& kind) {
    CHECK_REJECTS((kind.save(one, {{"a", a}, {"a", a}})), "'a' twice");
    for (const std::string& name : {std::string(), std::string("a\0b", 3), std::string("\xC0\x80"),
                                    std::string("\xE9t"), std::string(5000, 'a')})
      CHECK_REJECTS((kind.save(one, {{name, a}})), "expected a name");
    CHECK_THROWS(IoError, kind.open(file("absent")), "absent", "No such file");
    CHECK_THROWS(IoError, kind.open(path()), "folder");
  });
  CHECK_REJECTS((save_npz(one, {{"../a", a}})), "inside the archive");
  CHECK_REJECTS((save_safetensors(one, {{"__metadata__", a}})), "reserves");
  CHECK_REJECTS((save_hdf5(one, {{"a//b", a}})), "'group/name'");
  CHECK_REJECTS((save_hdf5(one, {{"/a", a}, {"a/b", a}})), "both an array and the group");
  CHECK_THROWS(IoError, (save_hdf5("/dev/null", {{"a", a}})), "in any order");
  BOOST_TEST(count() == 0);
}

BOOST_AUTO_TEST_CASE(threads_and_children_share_an_archive, *skip_if(on_opencl, "it forks")) {
  const Array a = eval(table(1500, 500));
  const dim_t total = sum(a).item<dim_t>();
  for_each_kind([&](const Kind& kind) {
    kind.save(one, {{"a", a}});
    const Archive archive = kind.open(one);
    const Array shared = archive["a"];
    std::atomic<int> right = 0;
    {
      std::array<std::jthread, 4> readers;
      for (std::jthread& reader : readers) {
        reader = std::jthread([&] {
          right +=
              sum(flip(shared)).item<dim_t>() == total && sum(archive["a"]).item<dim_t>() == total;
        });
      }
    }
    BOOST_TEST(right == 4);
    BOOST_TEST(true_in_child([&] {
      return sum(archive["a"]).item<dim_t>() == total && wait(nullptr) < 0 && errno == ECHILD;
    }));
    BOOST_TEST(sum(archive["a"]).item<dim_t>() == total);
  });
}

// A small array keeps its reader at HDF5's index, and a large one at the chunks before the last.
BOOST_AUTO_TEST_CASE(a_child_reads_what_another_thread_was_reading,
                     *skip_if(on_opencl, "it forks")) {
  const auto last_of = [](const Array& a) { return a(-1, -1).item<int>(); };
  for (const dim_t rows : {2, 2, 2, 1500}) {
    const Array a = eval(table(rows, 500));
    const int last = last_of(a);
    for_each_kind([&](const Kind& kind) {
      kind.save(one, {{"a", a}});
      const Archive archive = kind.open(one);
      std::vector<Array> unread(100);
      for (Array& each : unread) each = archive["a"];
      std::atomic<std::size_t> current = 0;
      const std::jthread reader([&](const std::stop_token& stop) {
        for (; current + 1 < unread.size() && !stop.stop_requested(); ++current)
          last_of(unread[current]);
      });
      while (current < 2) std::this_thread::sleep_for(std::chrono::microseconds(100));
      BOOST_TEST(true_in_child([&] { return last_of(unread[current]) == last; }));
    });
  }
}

BOOST_AUTO_TEST_SUITE_END()
