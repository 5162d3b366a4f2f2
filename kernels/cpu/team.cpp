#include "kernels/cpu/team.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "kernels/cpu/address_space.hpp"
#include "kernels/cpu/watched_word.hpp"

namespace advgpu::kernels::cpu {
namespace {

/// True on a worker, and on a calling thread while its job runs.
thread_local bool inside_job = false;

/// A thread that is offered one job at a time. An offer that it has not taken can be withdrawn.
class alignas(64) Worker {
 public:
  bool start() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    const int error = pthread_create(&thread_, &attributes, serve, this);
    pthread_attr_destroy(&attributes);
    return error == 0;
  }

  void offer(const TeamJob& job, TeamMember member) {
    job_ = &job;
    member_ = member;
    state_.store(kOffered);
  }

  void withdraw() { state_.replace(kOffered, kIdle); }
  void wait() { state_.wait_while(kWorking, Waiting::keep_core); }

  void stop() {
    state_.store(kStopped);
    pthread_join(thread_, nullptr);
  }

 private:
  enum State : std::uint32_t { kIdle, kOffered, kWorking, kStopped };

  // The default is `ulimit -s`, which some clusters set to gigabytes.
  static constexpr std::size_t kStackBytes = std::size_t{2} << 20;

  static void* serve(void* self) {
    Worker& worker = *static_cast<Worker*>(self);
    inside_job = true;
    while (worker.state_.wait_while(kIdle, Waiting::offer_core) != kStopped) {
      if (!worker.state_.replace(kOffered, kWorking)) continue;
      (*worker.job_)(worker.member_);
      worker.state_.store(kIdle);
    }
    return nullptr;
  }

  WatchedWord state_;
  const TeamJob* job_ = nullptr;
  TeamMember member_{};
  pthread_t thread_{};
};

class Team {
 public:
  /// Returns how many of the `wanted` workers there are.
  std::size_t recruit(std::size_t wanted) {
    if (workers_.size() < wanted && Clock::now() >= next_attempt_) {
      const std::size_t allowed = std::min(wanted, free_address_space() / kAddressSpacePerWorker);
      workers_.reserve(allowed);
      while (workers_.size() < allowed) {
        auto worker = std::make_unique<Worker>();
        if (!worker->start()) break;
        workers_.push_back(std::move(worker));
      }
      if (workers_.size() < wanted) next_attempt_ = Clock::now() + std::chrono::seconds(1);
    }
    return std::min(wanted, workers_.size());
  }

  void run(std::size_t workers, const TeamJob& job) noexcept {
    inside_job = true;
    for (std::size_t i = 0; i < workers; ++i) workers_[i]->offer(job, {i + 1, workers + 1});
    job({0, workers + 1});
    for (std::size_t i = 0; i < workers; ++i) workers_[i]->withdraw();
    for (std::size_t i = 0; i < workers; ++i) workers_[i]->wait();
    inside_job = false;
  }

  void stop() {
    for (const auto& worker : workers_) worker->stop();
  }

 private:
  using Clock = std::chrono::steady_clock;

  // malloc reserves 64 MiB for each thread. The workers leave three quarters of the room to the
  // data.
  static constexpr std::size_t kAddressSpacePerWorker = 4 * (std::size_t{64} << 20);

  std::vector<std::unique_ptr<Worker>> workers_;
  Clock::time_point next_attempt_;
};

/// A plain pointer stays usable in the destructors that run after its thread's TeamStopper.
thread_local Team* own_team = nullptr;

void forget_team() { delete std::exchange(own_team, nullptr); }

struct TeamStopper {
  ~TeamStopper() {
    // A signal handler can call exit() during a job, which the workers could then never finish.
    if (own_team == nullptr || inside_job) return;
    own_team->stop();
    forget_team();
  }
};

Team& team_of_this_thread() {
  if (own_team == nullptr) {
    // A forked child has none of the workers, so it starts its own.
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, forget_team);
    thread_local const TeamStopper stopper;
    own_team = new Team;
  }
  return *own_team;
}

}  // namespace

void run_team(int threads, const TeamJob& job) {
  if (threads <= 1 || inside_job) return job({0, 1});
  Team& team = team_of_this_thread();
  team.run(team.recruit(threads - 1), job);
}

void share_ranges(std::size_t count, std::size_t grain, int threads, const RangeWork& work) {
  alignas(64) std::atomic<std::size_t> next = 0;
  std::mutex fault_mutex;
  std::exception_ptr fault;
  std::size_t faulty = count;
  const auto take_ranges = [&, count, grain](TeamMember member) {
    for (std::size_t begin = next.fetch_add(grain); begin < count; begin = next.fetch_add(grain)) {
      try {
        work(begin, std::min(count, begin + grain), member.index);
      } catch (...) {
        next = count;  // Every earlier range has been taken, and the later ones do not matter.
        const std::scoped_lock lock(fault_mutex);
        if (begin < faulty) fault = std::current_exception();
        faulty = std::min(faulty, begin);
      }
    }
  };
  const std::size_t ranges = (count + grain - 1) / grain;
  run_team(static_cast<int>(std::min<std::size_t>(threads, ranges)), take_ranges);
  if (fault) std::rethrow_exception(fault);
}

}  // namespace advgpu::kernels::cpu
