// Counts what the simulated kernels move through simt::load, simt::store and ldmatrix, as a card's
// memory system would see it. Plain reads and writes of single values are not seen.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <source_location>
#include <string>

#include "kernels/cuda/packed.hpp"

namespace advgpu::simulated {

struct Traffic {
  std::uint32_t shared_bytes = 0;  ///< The most that a block had.
  std::uint64_t bytes_read = 0;    ///< Of device memory. Lanes that share an address count once.
  std::uint64_t bytes_written = 0;
  std::uint64_t sector_bytes = 0;   ///< Of the 32-byte sectors that those lie in.
  std::uint64_t shared_passes = 0;  ///< Over the 32 banks, if there were no conflicts.
  std::uint64_t conflicts = 0;      ///< Further passes.
  std::uint64_t atomics = 0;        ///< That return a value, counted for each lane.
};

/// Counts for as long as it lives, by the file that launched each kernel.
struct TrafficCount {
  TrafficCount();
  TrafficCount(const TrafficCount&) = delete;
  TrafficCount& operator=(const TrafficCount&) = delete;
  ~TrafficCount();

  std::map<std::string, Traffic> by_file;
};

// The rest is for the executor.

struct Access {
  const void* address;
  std::size_t bytes;
  bool writes;
  std::source_location site;
};

void note_launch(std::source_location site, kernels::cuda::LaunchShape shape);
void note_access(const Access& access);
void note_atomic();
/// Once a warp's lanes have all run. Their n-th accesses at one site are one instruction.
void count_warp_accesses(const void* shared, std::size_t shared_bytes);

}  // namespace advgpu::simulated
