#include "tests/simt/executor.hpp"

#include <fmt/format.h>
#include <sanitizer/asan_interface.h>

#include <boost/context/detail/fcontext.hpp>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "tests/simt/api/calls.hpp"
#include "tests/simt/device_memory.hpp"
#include "tests/simt/traffic.hpp"

namespace advgpu::simulated {
namespace {

// Plain contexts never unwind a suspended fiber, which AddressSanitizer would misreport.
namespace fibers = boost::context::detail;

constexpr std::size_t kStackBytes = (128 << 10) + 320;  // Not a multiple of the cache's way.

enum class State { ready, at_warp_operation, at_barrier, done };

struct Fiber {
  fibers::fcontext_t context = nullptr;
  State state = State::ready;
  std::source_location site;
  void* operands = nullptr;
  Resolve resolve = nullptr;
};

/// One grid runs at a time, under DeviceAccess's lock.
struct Machine {
  std::unique_ptr<char[]> stacks{new char[kMaxBlockThreads * kStackBytes]};
  std::vector<Fiber> fibers;
  std::vector<kernels::cuda::Float4> shared;
  std::size_t shared_bytes = 0;
  fibers::fcontext_t scheduler = nullptr;
  const std::function<void()>* kernel = nullptr;
  Position position;
  const char* fault = nullptr;
};

Machine& machine() {
  static Machine instance;
  return instance;
}

void suspend(State state) {
  Machine& m = machine();
  m.fibers[m.position.thread].state = state;
  m.scheduler = fibers::jump_fcontext(m.scheduler, nullptr).fctx;
}

void fault(const char* cause) {
  machine().fault = cause;
  suspend(State::done);
}

// This frame never returns, so it must leave no poison on the stack that the next block reuses.
__attribute__((no_sanitize_address)) void fiber_main(fibers::transfer_t from) {
  Machine& m = machine();
  m.scheduler = from.fctx;
  (*m.kernel)();
  m.fibers[m.position.thread].state = State::done;
  fibers::jump_fcontext(m.scheduler, nullptr);
}

[[noreturn]] void abandon(std::string_view cause) {
  Machine& m = machine();
  ASAN_UNPOISON_MEMORY_REGION(m.stacks.get(), m.fibers.size() * kStackBytes);
  throw Refusal{cudaErrorLaunchFailure,
                fmt::format("simulated block {}: {}", m.position.block, cause)};
}

int in_order(std::size_t index, std::size_t count) {
  return static_cast<int>(order() == Order::forward ? index : count - 1 - index);
}

void require_together(const Fiber& a, const Fiber& b, std::string_view what) {
  const bool same_site = a.site.line() == b.site.line() && a.site.file_name() == b.site.file_name();
  if (a.state == b.state && (a.state == State::done || same_site)) return;
  const std::source_location site = a.state == State::done ? b.site : a.site;
  abandon(fmt::format("divergent {} at {}:{}", what, site.file_name(), site.line()));
}

/// Until its lanes are all at the block's barrier, or done.
void run_warp(int warp) {
  Machine& m = machine();
  Fiber* const lanes = &m.fibers[std::size_t{kWarpSize} * warp];
  while (true) {
    for (int i = 0; i < kWarpSize; ++i) {
      const int lane = in_order(i, kWarpSize);
      m.position.thread = warp * kWarpSize + lane;
      lanes[lane].context = fibers::jump_fcontext(lanes[lane].context, nullptr).fctx;
      if (m.fault != nullptr) abandon(std::exchange(m.fault, nullptr));
    }
    count_warp_accesses(m.shared.data(), m.shared_bytes);
    Lanes<void*> operands{};
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const bool at_barrier =
          lanes[0].state == State::at_barrier || lanes[lane].state == State::at_barrier;
      require_together(lanes[0], lanes[lane], at_barrier ? "barrier" : "warp operation");
      operands[lane] = lanes[lane].operands;
    }
    if (lanes[0].state != State::at_warp_operation) return;
    lanes[0].resolve(operands);
  }
}

void run_block() {
  Machine& m = machine();
  std::memset(m.shared.data(), 0xFF, m.shared.size() * sizeof(m.shared[0]));
  for (std::size_t thread = 0; thread < m.fibers.size(); ++thread) {
    char* const top = m.stacks.get() + (thread + 1) * kStackBytes;
    m.fibers[thread] = {.context = fibers::make_fcontext(top, kStackBytes, fiber_main)};
  }
  const std::size_t warps = m.fibers.size() / kWarpSize;
  do {
    for (std::size_t i = 0; i < warps; ++i) run_warp(in_order(i, warps));
    for (std::size_t warp = 1; warp < warps; ++warp) {
      require_together(m.fibers[0], m.fibers[warp * kWarpSize], "barrier");
    }
  } while (m.fibers[0].state != State::done);
}

}  // namespace

Order& order() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  static Order current = std::getenv("ADVGPU_SIMT_REVERSE") ? Order::reverse : Order::forward;
  return current;
}

void run_grid(kernels::cuda::LaunchShape shape, const std::function<void()>& kernel) {
  const DeviceAccess access;
  Machine& m = machine();
  m.kernel = &kernel;
  m.fibers.resize(shape.threads);
  m.shared_bytes = shape.shared_bytes;
  m.shared = std::vector<kernels::cuda::Float4>(shape.shared_bytes / sizeof(m.shared[0]) + 1);
  m.position.threads = shape.threads;
  m.position.blocks = static_cast<std::uint32_t>(shape.blocks);
  for (std::size_t i = 0; i < shape.blocks; ++i) {
    m.position.block = in_order(i, shape.blocks);
    run_block();
  }
}

const Position& position() { return machine().position; }

void* shared_memory(std::size_t bytes) {
  if (bytes > machine().shared_bytes) fault("more shared memory than the launch has");
  return machine().shared.data();
}

void check_access(const void* address, std::size_t bytes, Space space) {
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  const auto shared = reinterpret_cast<std::uintptr_t>(machine().shared.data());
  if (first % bytes != 0) fault("misaligned access");
  if (first >= shared && first + bytes <= shared + machine().shared_bytes) return;
  if (space == Space::shared) fault("an address outside shared memory");
  if (!is_device_memory(address, bytes)) fault("an address outside device memory");
}

void block_barrier(std::source_location site) {
  machine().fibers[position().thread].site = site;
  suspend(State::at_barrier);
}

void warp_operation(void* operands, Resolve resolve, std::source_location site) {
  Fiber& fiber = machine().fibers[position().thread];
  fiber.site = site;
  fiber.operands = operands;
  fiber.resolve = resolve;
  suspend(State::at_warp_operation);
}

}  // namespace advgpu::simulated
