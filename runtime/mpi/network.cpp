#include "runtime/mpi/network.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include "ingot/error.hpp"
#include "jit/support/integers.hpp"

namespace ingot::mpi {
namespace {

enum Tag : std::uint8_t { question_tag, answer_tag, alarm_tag };

// Counts and displacements are of type int, so more than this goes in pieces.
constexpr dim_t piece_bytes = dim_t{8} << 20;

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw Error("mpi: " + std::string(text.data(), as_size(length)));
}

int asked(int (*query)(int*)) {
  int answer = 0;
  check(query(&answer));
  return answer;
}

bool is_running() { return asked(MPI_Initialized) != 0 && asked(MPI_Finalized) == 0; }

void require_running() {
  if (!is_running()) throw UsageError("mpi: expected MPI to be initialised, and not finalised");
}

std::atomic<int> networks = 0;

class Session {
 public:
  Session() {
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  // A process that exits past a living team may be awaited by the others, and MPI_Finalize would
  // wait for them in turn. Without it, mpirun ends the job.
  ~Session() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0 && networks == 0) MPI_Finalize();
  }
};

class Network final : public ranks::Transport {
 public:
  explicit Network(MPI_Comm communicator) {
    require_running();
    if (communicator == MPI_COMM_NULL)
      throw UsageError("mpi: expected a communicator, got MPI_COMM_NULL");
    int is_inter = 0;
    check(MPI_Comm_test_inter(communicator, &is_inter));
    if (is_inter != 0)
      throw UsageError("mpi: expected an intracommunicator, got an intercommunicator");
    // Ingot has threads, though none of them calls MPI.
    if (level_ = asked(MPI_Query_thread); level_ < MPI_THREAD_FUNNELED) {
      throw UsageError(
          "mpi: expected MPI_Init_thread with MPI_THREAD_FUNNELED or more, got MPI_THREAD_SINGLE");
    }
    require_usable();
    // Its messages cannot be mistaken for the program's, and its error handler is its own.
    check(MPI_Comm_dup(communicator, &own_));
    check(MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(own_, &rank_));
    check(MPI_Comm_size(own_, &size_));
    ++networks;
  }
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network() override {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0) MPI_Comm_free(&own_);
    --networks;
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void require_usable() const override {
    require_running();
    if (level_ == MPI_THREAD_FUNNELED && asked(MPI_Is_thread_main) == 0) {
      throw UsageError(
          "mpi: expected the thread that initialised MPI, as MPI_THREAD_FUNNELED demands");
    }
  }

  void arrive() override { check(MPI_Ibarrier(own_, &barrier_.emplace_back())); }
  bool all_arrived() override { return have_ended(barrier_); }

  void gather(std::byte* all, std::span<const dim_t> bounds) override {
    std::vector<int> counts(as_size(size_));
    std::vector<int> starts(as_size(size_));
    for (dim_t first = 0; first < bounds.back(); first += piece_bytes) {
      const auto within = [&](std::size_t i) {
        return static_cast<int>(std::clamp<dim_t>(bounds[i] - first, 0, piece_bytes));
      };
      for (std::size_t r = 0; r < counts.size(); ++r) {
        starts[r] = within(r);
        counts[r] = within(r + 1) - within(r);
      }
      check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all + first, counts.data(),
                           starts.data(), MPI_BYTE, own_));
    }
  }

  void add(std::span<std::uint64_t> words) override { combine(words, MPI_SUM); }
  void keep_greatest(std::span<std::uint64_t> words) override { combine(words, MPI_MAX); }

  // The receive is posted first, so two ranks that answer each other cannot both block.
  void ask(int rank, std::span<const std::byte> question, std::span<std::byte> answer) override {
    check(MPI_Irecv(answer.data(), static_cast<int>(answer.size()), MPI_BYTE, rank, answer_tag,
                    own_, &asking_.emplace_back()));
    check(MPI_Isend(question.data(), static_cast<int>(question.size()), MPI_BYTE, rank,
                    question_tag, own_, &asking_.emplace_back()));
  }
  bool all_answered() override { return have_ended(asking_); }

  std::optional<Question> next_question() override {
    MPI_Status status;
    if (!is_waiting(question_tag, &status)) return std::nullopt;
    int length = 0;
    check(MPI_Get_count(&status, MPI_BYTE, &length));
    Question question{status.MPI_SOURCE, std::vector<std::byte>(as_size(length))};
    check(MPI_Recv(question.bytes.data(), length, MPI_BYTE, question.from, question_tag, own_,
                   MPI_STATUS_IGNORE));
    return question;
  }

  void answer(int rank, std::span<const std::byte> bytes) override {
    check(MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, answer_tag, own_));
  }

  void raise_alarm() override {
    for (int other = 0; other < size_; ++other) {
      if (other != rank_)
        check(MPI_Isend(nullptr, 0, MPI_BYTE, other, alarm_tag, own_, &alarms_.emplace_back()));
    }
  }
  bool is_alarmed() override { return is_waiting(alarm_tag, MPI_STATUS_IGNORE); }

  void clear_alarms(std::span<const int> raisers) override {
    for (const int other : raisers) {
      if (other != rank_)
        check(MPI_Recv(nullptr, 0, MPI_BYTE, other, alarm_tag, own_, MPI_STATUS_IGNORE));
    }
    check(MPI_Waitall(static_cast<int>(alarms_.size()), alarms_.data(), MPI_STATUSES_IGNORE));
    alarms_.clear();
  }

 private:
  void combine(std::span<std::uint64_t> words, MPI_Op operation) {
    while (!words.empty()) {
      const std::size_t count = std::min(words.size(), piece_bytes / sizeof words[0]);
      check(MPI_Allreduce(MPI_IN_PLACE, words.data(), static_cast<int>(count), MPI_UINT64_T,
                          operation, own_));
      words = words.subspan(count);
    }
  }

  static bool have_ended(std::vector<MPI_Request>& requests) {
    int ended = 0;
    check(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &ended,
                      MPI_STATUSES_IGNORE));
    if (ended != 0) requests.clear();
    return ended != 0;
  }

  // A probe may look at the network only after its search, so the second finds what has just come.
  bool is_waiting(Tag tag, MPI_Status* status) {
    int found = 0;
    for (int probe = 0; probe < 2 && found == 0; ++probe)
      check(MPI_Iprobe(MPI_ANY_SOURCE, tag, own_, &found, status));
    return found != 0;
  }

  MPI_Comm own_ = MPI_COMM_NULL;
  int level_ = MPI_THREAD_SINGLE;
  int rank_ = 0;
  int size_ = 0;
  std::vector<MPI_Request> barrier_;
  std::vector<MPI_Request> asking_;
  std::vector<MPI_Request> alarms_;
};

}  // namespace

MPI_Comm world() {
  if (asked(MPI_Initialized) == 0) static const Session session;
  return MPI_COMM_WORLD;
}

std::unique_ptr<ranks::Transport> network_on(MPI_Comm communicator) {
  return std::make_unique<Network>(communicator);
}

}  // namespace ingot::mpi
