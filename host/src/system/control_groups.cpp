#include "host/src/system/control_groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace advgpu {

std::optional<std::uint64_t> kernel_figure(const std::filesystem::path& path,
                                           std::string_view key) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) continue;
  std::uint64_t value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

std::vector<ControlGroup> control_groups(std::string_view controller,
                                         const std::filesystem::path& root) {
  std::vector<ControlGroup> groups;
  std::ifstream file(root / "proc/self/cgroup");
  // A line is "4:cpu,cpuacct:/own/group". Version 2 lists no controllers.
  for (std::string number, listed, own; std::getline(file, number, ':') &&
                                        std::getline(file, listed, ':') &&
                                        std::getline(file, own);) {
    const bool version_two = listed.empty();
    const bool controls =
        fmt::format(",{},", listed).find(fmt::format(",{},", controller)) != std::string::npos;
    if (!version_two && !controls) continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / (version_two ? "" : controller);
    groups.push_back({folder, version_two});
    for (const std::filesystem::path& part : std::filesystem::path(own).relative_path()) {
      groups.push_back({folder /= part, version_two});
    }
  }
  return groups;
}

std::optional<std::uint64_t> processor_quota(const std::filesystem::path& root) {
  std::optional<std::uint64_t> tightest;
  for (const auto& [folder, version_two] : control_groups("cpu", root)) {
    // A group with no quota has "max" or -1.
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (version_two) {
      std::ifstream(folder / "cpu.max") >> quota >> period;
    } else {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) continue;
    const std::uint64_t processors = (quota + period - 1) / period;
    tightest = std::min(processors, tightest.value_or(processors));
  }
  return tightest;
}

}  // namespace advgpu
