// Progress reports and cancellation.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <latch>
#include <mutex>
#include <semaphore>
#include <thread>

#include "test/support/numpy.hpp"

namespace ingot::test {
namespace {

// Enough for several reports on any executor.
constexpr dim_t count = 12'000'000;

// Asks for a stop at the first report of work done.
struct Stopper {
  std::stop_source source;
  Progress last;

  RunOptions options() {
    return {.stop = source.get_token(), .progress = [this](Progress progress) {
              last = progress;
              if (progress.done > 0) source.request_stop();
            }};
  }
  bool stopped_half_way() const { return last.done > 0 && last.done < last.total; }
};

// What `draw` writes to stderr while that is this descriptor.
std::string written_to(int descriptor, int other_end, const std::function<void()>& draw) {
  const int saved = dup(STDERR_FILENO);
  dup2(descriptor, STDERR_FILENO);
  draw();
  std::fputs("$", stderr);
  dup2(saved, STDERR_FILENO);
  std::string text;
  for (char letter = 0; read(other_end, &letter, 1) == 1 && letter != '$';) text += letter;
  for (const int each : {saved, descriptor, other_end}) close(each);
  return text;
}

void draw_slowly() {
  const auto bar = progress_bar("summing");
  for (const dim_t done : {0, 500, 1000}) {
    bar({done, 1000});
    std::this_thread::sleep_for(std::chrono::milliseconds(110));
  }
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(control, TempFolder)

BOOST_AUTO_TEST_CASE(reports_rise_to_the_total_on_the_calling_thread_and_change_no_bit) {
  const Array tile = to_array(cancelling_data(f32, {100'000}, 1));
  const Array x = eval(flatten(broadcast_to(tile, {count / tile.size(), tile.size()})));
  const std::vector<std::function<Array()>> expressions{
      [&] { return sum(x); }, [&] { return cumsum(x); },
      [&] {
        const Array rows = reshape(x, {-1, 1000});
        return rows - max(rows, {.axis = 1, .keepdims = true});
      }};
  for (const auto& expression : std::span(expressions).first(on_opencl() ? 1 : 3)) {
    std::vector<Progress> reports;
    bool on_this_thread = true;
    const Array watched =
        eval(expression(), {.progress = [&, id = std::this_thread::get_id()](Progress progress) {
               reports.push_back(progress);
               on_this_thread &= std::this_thread::get_id() == id;
             }});
    BOOST_TEST(on_this_thread);
    BOOST_TEST_REQUIRE(reports.size() > 3U);
    BOOST_TEST(std::ranges::is_sorted(reports, {}, &Progress::done));
    BOOST_TEST(std::ranges::count(reports, reports[0].total, &Progress::total) ==
               std::ssize(reports));
    BOOST_TEST(reports.front().done == 0);
    BOOST_TEST(reports.back().done == reports.back().total);
    BOOST_TEST(all(bitcast(watched, i32) == bitcast(expression(), i32)).item<bool>());
  }
}

BOOST_AUTO_TEST_CASE(another_thread_stops_endless_work) {
  const Array endless = sum(arange(dim_t{1} << 55));
  std::stop_source source;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    source.request_stop();
  });
  CHECK_THROWS(Cancelled, (eval(endless, {.stop = source.get_token()})), "stopped");
  const dim_t launches = stats().launches;
  CHECK_THROWS(Cancelled, (eval(arange(3), {.stop = source.get_token()})), "stopped");
  BOOST_TEST(stats().launches == launches);
}

BOOST_AUTO_TEST_CASE(a_wait_for_another_thread_can_be_stopped) {
  const Array endless = sum(arange(dim_t{1} << 55));
  std::atomic<bool> started = false;
  std::stop_source source;
  const std::jthread first([&](const std::stop_token& stop) {
    const auto note = [&](Progress) {
      if (!started.exchange(true)) std::this_thread::sleep_for(std::chrono::milliseconds(50));
      source.request_stop();
    };
    static_cast<void>(throws(typeid(Cancelled), [&] { eval(endless, {stop, note}); }, {}));
  });
  while (!started) std::this_thread::yield();
  CHECK_THROWS(Cancelled, (eval(endless, {.stop = source.get_token()})), "stopped");
}

BOOST_AUTO_TEST_CASE(a_stopped_update_is_applied_once) {
  for (const bool as_slice : {false, true}) {
    Array x = eval(arange(count, i32));
    if (as_slice) {
      x({1, end}) += 1;
    } else {
      x += 1;
    }
    Stopper stopper;
    CHECK_THROWS(Cancelled, eval(x, stopper.options()));
    BOOST_TEST(stopper.stopped_half_way());
    BOOST_TEST(sum(x).item<dim_t>() == count * (count + 1) / 2 - (as_slice ? 1 : 0));
  }
}

BOOST_AUTO_TEST_CASE(a_callback_may_throw_and_evaluate_other_arrays) {
  const Array total = sum(arange(count));
  const auto give_up = [](Progress) { throw std::range_error("enough"); };
  CHECK_THROWS(std::range_error, (eval(total, {.progress = give_up})), "enough");
  const auto peek = [&](Progress) { static_cast<void>(total.item<dim_t>()); };
  CHECK_REJECTS((eval(total, {.progress = peek})), "progress callback");
  dim_t other = 0;
  eval(total, {.progress = [&](Progress) { other = sum(arange(5)).item<dim_t>(); }});
  BOOST_TEST(other == 10);
  BOOST_TEST(total.item<dim_t>() == count * (count - 1) / 2);
}

BOOST_AUTO_TEST_CASE(a_callback_waits_for_what_another_thread_evaluates) {
  const Array theirs = sum(arange(count));
  std::binary_semaphore claimed(0), asked(0);
  std::once_flag first;
  const std::jthread other([&] {
    eval(theirs, {.progress = [&](Progress) {
           std::call_once(first, [&] {
             claimed.release();
             asked.acquire();
             std::this_thread::sleep_for(std::chrono::milliseconds(50));
           });
         }});
  });
  claimed.acquire();
  dim_t seen = 0;
  eval(sum(arange(5)), {.progress = [&](Progress) {
         if (seen == 0) asked.release();
         seen = theirs.item<dim_t>();
       }});
  BOOST_TEST(seen == count * (count - 1) / 2);
}

BOOST_AUTO_TEST_CASE(of_two_callbacks_that_would_wait_for_each_other_one_is_refused) {
  const std::array<Array, 2> totals{sum(arange(10)), sum(arange(20))};
  std::latch both_claimed(2);
  std::atomic<int> refused = 0;
  const auto work = [&](std::size_t own) {
    bool first = true;
    const auto peek = [&](Progress) {
      if (!std::exchange(first, false)) return;
      both_claimed.arrive_and_wait();
      eval(totals[1 - own]);
    };
    try {
      eval(totals[own], {.progress = peek});
    } catch (const UsageError&) {
      ++refused;
    }
  };
  {
    const std::jthread other(work, 1);
    work(0);
  }
  BOOST_TEST(refused == 1);
  BOOST_TEST(holds(totals[0] + totals[1], i64, {235}));
}

BOOST_AUTO_TEST_CASE(a_stopped_or_killed_save_leaves_the_previous_file) {
  write_file(file("kept.npy"), "kept");
  Stopper stopper;
  CHECK_THROWS(Cancelled, save_npy(file("kept.npy"), arange(count), stopper.options()));
  BOOST_TEST(stopper.stopped_half_way());
  BOOST_TEST(read_file(file("kept.npy")) == "kept");
  BOOST_TEST(std::distance(std::filesystem::directory_iterator(path()), {}) == 1);

  const pid_t child = fork();
  if (child == 0) {
    const DeviceScope on_cpu(Device::cpu());
    save_npy(file("kept.npy"), arange(count), {.progress = [](Progress progress) {
               if (progress.done > 0) std::raise(SIGKILL);
             }});
    std::_Exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  BOOST_TEST((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
  BOOST_TEST(read_file(file("kept.npy")) == "kept");
}

BOOST_AUTO_TEST_CASE(the_bar_draws_only_on_a_terminal) {
  std::array<int, 2> ends{};
  BOOST_TEST_REQUIRE(pipe(ends.data()) == 0);
  BOOST_TEST(written_to(ends[1], ends[0], draw_slowly).empty());

  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  BOOST_TEST_REQUIRE((terminal >= 0 && unlockpt(terminal) == 0));
  const std::string text =
      written_to(open(ptsname(terminal), O_RDWR | O_NOCTTY), terminal, draw_slowly);
  for (const char* part :
       {"summing [############....", " 50%", "elements/s", " left", "100%", "\n"})
    BOOST_TEST(text.find(part) != std::string::npos, part << " in " << text);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
