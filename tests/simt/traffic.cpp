#include "tests/simt/traffic.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>
#include <vector>

#include "tests/simt/executor.hpp"

namespace advgpu::simulated {
namespace {

constexpr std::size_t kBanks = 32;
constexpr std::size_t kBankBytes = 4;
constexpr std::size_t kSectorBytes = 32;

using Instruction = std::map<int, Access>;  // By lane.

struct Counter {
  TrafficCount* count = nullptr;
  Traffic* kernel = nullptr;
  std::map<std::pair<const char*, std::uint32_t>, Lanes<std::vector<Access>>> by_site;
};

Counter& counter() {
  static Counter instance;
  return instance;
}

/// The banks serve 128 bytes a pass, so wider accesses go by half or quarter warps.
void count_shared(const Instruction& instruction, std::uintptr_t base, Traffic& traffic) {
  std::map<std::size_t, std::array<std::set<std::size_t>, kBanks>> passes;
  for (const auto& [lane, access] : instruction) {
    const std::size_t first =
        (reinterpret_cast<std::uintptr_t>(access.address) - base) / kBankBytes;
    for (std::size_t word = first; word < first + access.bytes / kBankBytes; ++word) {
      passes[lane * access.bytes / (kBanks * kBankBytes)][word % kBanks].insert(word);
    }
  }
  for (const auto& [pass, banks] : passes) {
    ++traffic.shared_passes;
    traffic.conflicts += std::ranges::max(banks, {}, std::ranges::size).size() - 1;
  }
}

void count_device(const Instruction& instruction, Traffic& traffic) {
  std::set<const void*> addresses;
  std::set<std::uintptr_t> sectors;
  for (const auto& [lane, access] : instruction) {
    if (!addresses.insert(access.address).second) continue;
    (access.writes ? traffic.bytes_written : traffic.bytes_read) += access.bytes;
    sectors.insert(reinterpret_cast<std::uintptr_t>(access.address) / kSectorBytes);
  }
  traffic.sector_bytes += sectors.size() * kSectorBytes;
}

}  // namespace

TrafficCount::TrafficCount() { counter().count = this; }
TrafficCount::~TrafficCount() { counter() = {}; }

void note_launch(std::source_location site, kernels::cuda::LaunchShape shape) {
  if (counter().count == nullptr) return;
  Traffic& traffic = counter().count->by_file[std::filesystem::path(site.file_name()).stem()];
  traffic.shared_bytes = std::max(traffic.shared_bytes, shape.shared_bytes);
  counter().kernel = &traffic;
}

void note_atomic() {
  if (counter().kernel != nullptr) ++counter().kernel->atomics;
}

void note_access(const Access& access) {
  if (counter().kernel == nullptr) return;
  const std::pair site{access.site.file_name(), access.site.line() << 10 | access.site.column()};
  counter().by_site[site][position().thread % kWarpSize].push_back(access);
}

void count_warp_accesses(const void* shared, std::size_t shared_bytes) {
  if (counter().kernel == nullptr) return;
  const auto base = reinterpret_cast<std::uintptr_t>(shared);
  for (const auto& [site, lanes] : std::exchange(counter().by_site, {})) {
    std::map<std::size_t, Instruction> instructions;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      for (std::size_t n = 0; n < lanes[lane].size(); ++n)
        instructions[n].emplace(lane, lanes[lane][n]);
    }
    for (const auto& [n, instruction] : instructions) {
      const auto first = reinterpret_cast<std::uintptr_t>(instruction.begin()->second.address);
      first - base < shared_bytes ? count_shared(instruction, base, *counter().kernel)
                                  : count_device(instruction, *counter().kernel);
    }
  }
}

}  // namespace advgpu::simulated
