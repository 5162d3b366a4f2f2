// Containers and job schedulers limit a process through Linux's control groups.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace advgpu {

/// Reads a number from a file in /proc or /sys: the one after `key`, or without a key, the first.
std::optional<std::uint64_t> kernel_figure(const std::filesystem::path& path,
                                           std::string_view key = {});

struct ControlGroup {
  std::filesystem::path folder;
  bool version_two;
};

/// This process's groups for a controller such as "cpu", and all their ancestors, whose limits
/// apply too. `root` is the folder that holds proc and sys.
std::vector<ControlGroup> control_groups(std::string_view controller,
                                         const std::filesystem::path& root = "/");

/// The tightest CPU quota of those groups, rounded up to whole processors.
std::optional<std::uint64_t> processor_quota(const std::filesystem::path& root = "/");

}  // namespace advgpu
