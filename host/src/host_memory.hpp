// Linux grants more memory than it has, and later kills the process. So large jobs ask first.
#pragma once

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "advgpu/errors.hpp"

namespace advgpu {

/// The number that follows `key` in a file of the kernel's, or that begins it.
inline std::optional<std::uint64_t> kernel_figure(const std::filesystem::path& path,
                                                  std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) continue;
  std::uint64_t value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

/// What this process can still take: of the machine's memory and swap, within the limits of its
/// control groups and of its address space.
inline std::uint64_t available_host_bytes() {
  constexpr std::uint64_t kKibibyte = 1024;
  std::uint64_t available = std::numeric_limits<std::uint64_t>::max();
  const auto cap = [&](std::optional<std::uint64_t> limit, std::optional<std::uint64_t> used) {
    if (limit) available = std::min(available, *limit - std::min(*limit, used.value_or(0)));
  };
  if (const auto free = kernel_figure("/proc/meminfo", "MemAvailable:")) {
    available = kKibibyte * (*free + kernel_figure("/proc/meminfo", "SwapFree:").value_or(0));
  }
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool version_two = line.starts_with("0::/");
    if (!version_two && line.find(":memory:/") == std::string::npos) continue;
    const std::string own =
        (version_two ? "cgroup" : "cgroup/memory") + line.substr(line.find('/'));
    std::filesystem::path group = "/sys/fs";
    for (const std::filesystem::path& part : std::filesystem::path(own)) {
      group /= part;
      cap(kernel_figure(group / (version_two ? "memory.max" : "memory.limit_in_bytes")),
          kernel_figure(group / "memory.stat", version_two ? "anon" : "total_rss"));
    }
  }
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    cap(space.rlim_cur, kKibibyte * kernel_figure("/proc/self/status", "VmSize:").value_or(0));
  }
  return available;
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
