// The CPU's threads. Each calling thread has a team of workers, which starts at its first parallel
// job and ends with it. A job never depends on a worker: if one is late or could not start, the
// others do its share.
#pragma once

#include <cstddef>

namespace advgpu::kernels::cpu {

template <typename Signature>
class Borrowed;

/// A function that the caller keeps alive. Unlike std::function, it never allocates.
template <typename... Arguments>
class Borrowed<void(Arguments...)> {
 public:
  template <typename Function>
  Borrowed(const Function& function)  // NOLINT(google-explicit-constructor)
      : function_(&function), call_([](const void* stored, Arguments... arguments) {
          (*static_cast<const Function*>(stored))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(function_, arguments...); }

 private:
  const void* function_;
  void (*call_)(const void*, Arguments...);
};

struct TeamMember {
  std::size_t index;  ///< The calling thread is 0.
  std::size_t count;  ///< The number of members that were asked to join.
};

using TeamJob = Borrowed<void(TeamMember)>;

/// Calls `job` on this thread, and on as many of `threads` - 1 workers as arrive before that call
/// returns. Then it waits for those. The job must not throw. A job within a job runs alone.
void run_team(int threads, const TeamJob& job);

/// `member` is below the number of threads, and no two calls at once have the same.
using RangeWork = Borrowed<void(std::size_t begin, std::size_t end, std::size_t member)>;

/// Calls `work` on each range of `grain` items below `count`. It rethrows the exception of the
/// first range that failed, so that the fault reported does not depend on the threads.
void share_ranges(std::size_t count, std::size_t grain, int threads, const RangeWork& work);

}  // namespace advgpu::kernels::cpu
