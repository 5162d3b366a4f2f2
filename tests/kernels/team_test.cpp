#include "kernels/cpu/team.hpp"

#include <gmock/gmock.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <future>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

#include "host/src/system/control_groups.hpp"
#include "host/src/system/threads.hpp"
#include "kernels/cpu/phases.hpp"
#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

using kernels::cpu::run_team;
using kernels::cpu::share_ranges;
using kernels::cpu::TeamMember;

bool visits_each_item_once(std::size_t count, std::size_t grain, int threads) {
  std::vector<int> visits(count);
  std::vector<std::size_t> items_of_member(threads);
  share_ranges(count, grain, threads, [&](std::size_t begin, std::size_t end, std::size_t member) {
    for (std::size_t item = begin; item < end; ++item) ++visits.at(item);
    items_of_member.at(member) += end - begin;
  });
  return std::ranges::all_of(visits, [](int times) { return times == 1; });
}

/// Keeps the job open until every member that was asked has joined it.
std::size_t members_that_meet(int threads) {
  std::atomic<std::size_t> arrived = 0;
  run_team(threads, [&](TeamMember member) {
    ++arrived;
    while (arrived < member.count) std::this_thread::yield();
  });
  return arrived;
}

bool holds_in_a_forked_child(bool (*claim)()) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(claim() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(Team, VisitsEachItemOnce) {
  for (const int threads : {1, 2, 7, 3}) {
    for (std::size_t count = 0; count < 300; ++count) {
      ASSERT_TRUE(visits_each_item_once(count, 1 + count % 9, threads)) << count;
    }
  }
}

TEST(Team, WakesWorkersThatHaveGoneToSleep) {
  EXPECT_EQ(members_that_meet(4), 4);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(members_that_meet(4), 4);
  EXPECT_EQ(members_that_meet(2), 2);
}

TEST(Team, APhaseSeesAllTheWorkOfTheOneBefore) {
  constexpr std::size_t kItems = 40;
  std::vector<kernels::cpu::Phase> phases(500);
  std::vector rows(phases.size() + 1, std::vector<std::size_t>(kItems));
  run_team(5, [&](TeamMember member) {
    for (std::size_t step = 0; step < phases.size(); ++step) {
      phases[step].share(kItems, 1, member, [&](std::size_t begin, std::size_t end) {
        // A late range sends the other members to sleep.
        if (begin == 0 && step % 50 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        for (std::size_t i = begin; i < end; ++i) {
          rows[step + 1][i] = std::ranges::min(rows[step]) + 1;
        }
      });
    }
  });
  EXPECT_THAT(rows.back(), testing::Each(phases.size()));
}

TEST(Team, TheFirstRangeThatFailsReachesTheCallerEvenIfItFailsLast) {
  std::latch later_one_is_failing(1);
  const auto fail = [&](std::size_t begin, std::size_t /*end*/, std::size_t /*member*/) {
    if (begin == 3) later_one_is_failing.wait();
    if (begin == 8) later_one_is_failing.count_down();
    if (begin == 3 || begin == 8) throw std::runtime_error(std::to_string(begin));
  };
  EXPECT_THAT([&] { share_ranges(100, 1, 3, fail); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq("3")));
  EXPECT_TRUE(visits_each_item_once(100, 1, 3));
}

TEST(Team, AJobWithinAJobRunsAlone) {
  std::vector<std::size_t> members(20);
  share_ranges(members.size(), 1, 3,
               [&](std::size_t task, std::size_t /*end*/, std::size_t /*member*/) {
                 members[task] = members_that_meet(3);
               });
  EXPECT_THAT(members, testing::Each(1));
}

TEST(Team, EachCallerHasItsOwnWorkersWhichEndWithIt) {
  static std::atomic<int> ended = 0;
  struct Ending {
    ~Ending() { ++ended; }
  };
  std::latch all_at_once(9);
  const auto call = [&] {
    run_team(3, [&](TeamMember /*member*/) {
      thread_local const Ending ending;
      all_at_once.arrive_and_wait();
    });
  };
  const int before = ended;
  {
    const std::jthread callers[] = {std::jthread(call), std::jthread(call), std::jthread(call)};
  }
  EXPECT_EQ(ended - before, 9);
}

TEST(Team, AForkedChildStartsItsOwnWorkers) {
  EXPECT_EQ(members_that_meet(3), 3);
  EXPECT_TRUE(holds_in_a_forked_child([] { return members_that_meet(3) == 3; }));
  EXPECT_EQ(members_that_meet(3), 3);
}

TEST(Team, WorksWhenNoThreadCanStart) {
  EXPECT_TRUE(holds_in_a_forked_child([] {
    constexpr uid_t kNobody = 65534;
    const rlimit none{0, 0};
    const bool bound = getuid() != 0 || setuid(kNobody) == 0;  // The limit does not bind root.
    return setrlimit(RLIMIT_NPROC, &none) == 0 && visits_each_item_once(1000, 3, 8) &&
           (!bound || members_that_meet(8) == 1);
  }));
}

TEST(Team, LeavesATightAddressSpaceToTheData) {
  EXPECT_TRUE(holds_in_a_forked_child([] {
    const rlim_t bytes =
        1024 * (kernel_figure("/proc/self/status", "VmSize:").value_or(0) + 600'000);
    const rlimit tight{bytes, bytes};
    return setrlimit(RLIMIT_AS, &tight) == 0 && members_that_meet(1000) == 3 &&
           visits_each_item_once(1000, 1, 1000);
  }));
}

TEST(DefaultThreads, FollowTheAffinityMask) {
  const auto on_one_processor = [] {
    cpu_set_t mask{};
    CPU_SET(sched_getcpu(), &mask);
    EXPECT_EQ(sched_setaffinity(0, sizeof(mask), &mask), 0);
    return std::pair(resolve_threads(0), resolve_threads(5));
  };
  EXPECT_EQ(std::async(std::launch::async, on_one_processor).get(), std::pair(1, 5));
}

TEST(ThreadCount, AHugeRequestIsCapped) { EXPECT_EQ(resolve_threads(4'000'000'000U), 4096); }

class ProcessorQuota : public testing::Test {
 protected:
  void write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((root / name).parent_path());
    root.write(name, text);
  }

  void write_version_one(const std::string& group, std::string_view quota) const {
    write("sys/fs/cgroup/cpu/" + group + "cpu.cfs_quota_us", quota);
    write("sys/fs/cgroup/cpu/" + group + "cpu.cfs_period_us", "100000\n");
  }

  std::optional<std::uint64_t> quota() const { return processor_quota(root.path()); }

  Scratch root;
};

TEST_F(ProcessorQuota, IsTheTightestOfNestedGroupsRoundedUp) {
  EXPECT_EQ(quota(), std::nullopt);
  write("proc/self/cgroup", "0::/pods/pod:1/job\n");
  write("sys/fs/cgroup/pods/other/cpu.max", "100000 100000\n");
  write("sys/fs/cgroup/pods/pod:1/job/cpu.max", "max 100000\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("sys/fs/cgroup/pods/pod:1/cpu.max", "400000 50000\n");
  EXPECT_EQ(quota(), 8);
  write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(quota(), 3);
  write("sys/fs/cgroup/pods/pod:1/job/cpu.max", "10000 100000\n");
  EXPECT_EQ(quota(), 1);
}

TEST_F(ProcessorQuota, IsReadInAContainerThatSeesItsGroupAsTheRoot) {
  write("proc/self/cgroup", "0::/\n");
  write("sys/fs/cgroup/cpu.max", "400000 100000\n");
  EXPECT_EQ(quota(), 4);
  write("proc/self/cgroup", "4:cpu,cpuacct:/docker/5f2a\n");
  write_version_one("", "200000\n");
  EXPECT_EQ(quota(), 2);
}

TEST_F(ProcessorQuota, ComesOnlyFromTheCpuControllerOfVersionOne) {
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpuacct,cpu:/batch/job\n1:name=systemd:/\n0::/\n");
  write_version_one("other/", "100000\n");
  write_version_one("", "-1\n");
  write_version_one("batch/job/", "-1\n");
  EXPECT_EQ(quota(), std::nullopt);
  write_version_one("batch/", "600000\n");
  EXPECT_EQ(quota(), 6);
}

}  // namespace
}  // namespace advgpu::test
