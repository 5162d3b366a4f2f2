// The Python binding keeps GPU contexts here between calls.
#include "host/python/idle_contexts.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <thread>
#include <vector>

namespace advgpu::python {
namespace {

/// Stands for a context, which a second user or a destructor that runs at exit would break.
struct FragileContext {
  std::atomic<int> users = 0;
  bool fatal_to_destroy = false;

  ~FragileContext() {
    if (fatal_to_destroy) _exit(3);
  }
};

using FragileShelf = IdleContexts<int, FragileContext>;

TEST(IdleContexts, AContextIsReusedOnlyUnderItsOwnKey) {
  auto context = std::make_unique<FragileContext>();
  const FragileContext* const address = context.get();
  FragileShelf::put_back(1, std::move(context));
  EXPECT_EQ(FragileShelf::take(2), nullptr);
  EXPECT_EQ(FragileShelf::take(1).get(), address);
  EXPECT_EQ(FragileShelf::take(1), nullptr);
}

TEST(IdleContexts, AContextServesOneThreadAtATime) {
  constexpr int kThreads = 4;
  std::atomic<int> made = 0;
  std::atomic<int> shared = 0;
  const auto call_often = [&] {
    for (int call = 0; call < 200; ++call) {
      auto context = FragileShelf::take(3);
      made += context ? 0 : 1;
      if (!context) context = std::make_unique<FragileContext>();
      shared += context->users++;
      std::this_thread::yield();
      --context->users;
      FragileShelf::put_back(3, std::move(context));
    }
  };
  {
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) thread = std::jthread(call_often);
  }
  EXPECT_EQ(shared, 0);
  EXPECT_LE(made, kThreads);
}

TEST(IdleContexts, AForkedChildNeitherUsesNorDestroysItsParentsContexts) {
  auto context = std::make_unique<FragileContext>();
  context->fatal_to_destroy = true;
  FragileShelf::put_back(4, std::move(context));
  const pid_t child = fork();
  if (child == 0) _exit(FragileShelf::take(4) == nullptr ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);

  // It goes back on the shelf, so this process would fail if its exit destroyed the context.
  context = FragileShelf::take(4);
  ASSERT_NE(context, nullptr);
  FragileShelf::put_back(4, std::move(context));
}

}  // namespace
}  // namespace advgpu::python
