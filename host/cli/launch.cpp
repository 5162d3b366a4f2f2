#include "launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "advgpu/errors.hpp"
#include "standard_streams.hpp"

namespace advgpu::cli {
namespace {

/// Returns the number of processes that Open MPI, MPICH or Slurm says that it started, or else 1.
long launched_copies() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread is running yet.
    if (const char* const text = std::getenv(name)) return std::strtol(text, nullptr, 10);
  }
  return 1;
}

}  // namespace

std::unique_ptr<Workers> join_workers(std::span<char*> arguments) {
  if (arguments.size() < 2 || arguments[1] != std::string_view("train") ||
      std::ranges::find(arguments, std::string_view(kShardedFlag)) == arguments.end()) {
    return nullptr;
  }
  const long copies = launched_copies();
  auto workers = std::make_unique<Workers>();
  if (workers->count() < copies) {
    throw OptionError(
        fmt::format("the launcher started {} processes, but MPI joined only {}; use Open MPI's "
                    "mpirun, or srun --mpi=pmix",
                    copies, workers->count()));
  }
  silence_log(workers->index() != 0);
  return workers;
}

void refuse_unsharded_copies() {
  if (launched_copies() <= 1) return;
  throw OptionError(fmt::format(
      "a launcher started {} copies, which would all write the same output; add --sharded to train "
      "together, or --independent if each copy has an output of its own",
      launched_copies()));
}

}  // namespace advgpu::cli
