// The simulated machine as a test sees it: the faults that it can have, and what was done to it.
#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>

namespace advgpu::simulated {

inline constexpr int kDevices = 2;

/// While this lives, the machine has one fault. ADVGPU_SIMT_FAULT gives one to a whole process.
///
///   no-card, old-driver    the runtime finds no device, or refuses the driver
///   prohibited, busy       the compute mode allows nobody, or another process has the card
///   old-ptx                the driver cannot compile the kernels
///   no-cublas, no-cusparse the library cannot be loaded
///   no-nccl, no-mpi        the same for the libraries of a sharded run
///   lost-link              after a few exchanges, the next one never finishes
///   wrong-NAME             gemm, spmm, sort, copy or mma gives finite, wrong results
///   skip:FILE              the kernels that FILE.cu launches do nothing
///   crash:FILE             they end the process's use of the card, as a bad address does
///   greedy-pool            the memory pool keeps all that is released to it
///   foreign-sync           another thread waits for the whole device during each recording
class PlantedFault {
 public:
  explicit PlantedFault(const std::string& name);
  PlantedFault(const PlantedFault&) = delete;
  PlantedFault& operator=(const PlantedFault&) = delete;
  ~PlantedFault();
};

bool has_fault(std::string_view name);

/// So many of this thread's calls to CUDA succeed, and the next one fails. While it is negative,
/// none does.
long& calls_before_fault();

/// Counts since the process began.
struct MachineCounts {
  std::array<long, kDevices> bindings{};  ///< Of a device's context to a thread, which opens it.
  long device_syncs = 0;
  long graph_launches = 0;
  long stream_waits = 0;  ///< Of one stream for another.
  long vendor_handles = 0;
  std::set<void*> sparse_workspaces;
};

MachineCounts& counts();

}  // namespace advgpu::simulated
