// Linux grants more memory than it has, and later kills the process. So large jobs ask first.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "advgpu/errors.hpp"
#include "host/src/system/control_groups.hpp"
#include "kernels/cpu/address_space.hpp"

namespace advgpu {

/// Returns the bytes that this process and its neighbours can allocate between them. That is the
/// machine's free memory and swap, within the limits of the process's control groups.
inline std::uint64_t available_machine_bytes() {
  constexpr std::uint64_t kKibibyte = 1024;
  std::uint64_t available = std::numeric_limits<std::uint64_t>::max();
  if (const auto free = kernel_figure("/proc/meminfo", "MemAvailable:")) {
    const std::uint64_t swap = kernel_figure("/proc/meminfo", "SwapFree:").value_or(0);
    available = std::min(available, kKibibyte * (*free + swap));
  }
  for (const auto& [folder, version_two] : control_groups("memory")) {
    const auto limit =
        kernel_figure(folder / (version_two ? "memory.max" : "memory.limit_in_bytes"));
    const auto used = kernel_figure(folder / "memory.stat", version_two ? "anon" : "total_rss");
    if (limit) available = std::min(available, *limit - std::min(*limit, used.value_or(0)));
  }
  return available;
}

/// Returns how many more bytes this process can allocate, within its own address space too.
inline std::uint64_t available_host_bytes() {
  return std::min(available_machine_bytes(), kernels::cpu::free_address_space());
}

inline std::string byte_count_text(std::uint64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  return mebibytes < 10'000 ? fmt::format("{:.0f} MiB", mebibytes)
                            : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

/// `what` is the subject of the message, such as "the graph".
inline void require_memory(std::uint64_t needed, std::uint64_t available, std::string_view what,
                           std::string_view place) {
  if (needed <= available) return;
  throw OutOfMemory(fmt::format("{} needs {} of memory on {}, which has {} available", what,
                                byte_count_text(needed), place, byte_count_text(available)));
}

inline void require_host_memory(std::uint64_t bytes, std::string_view what) {
  constexpr std::uint64_t kNotWorthAsking = std::uint64_t{32} << 20;
  if (bytes > kNotWorthAsking) require_memory(bytes, available_host_bytes(), what, "the host");
}

}  // namespace advgpu
