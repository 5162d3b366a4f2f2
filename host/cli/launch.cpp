#include "launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "advgpu/errors.hpp"
#include "standard_streams.hpp"

namespace advgpu::cli {
namespace {

struct Launch {
  long copies = 1;
  bool is_first = true;
};

/// Returns what Open MPI, MPICH or Slurm says that it has started.
Launch find_launch() {
  for (const auto& [size_name, rank_name] :
       {std::pair{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
        {"PMI_SIZE", "PMI_RANK"},
        {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}}) {
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread is running yet.
    const char* const size = std::getenv(size_name);
    const char* const rank = std::getenv(rank_name);
    // NOLINTEND(concurrency-mt-unsafe)
    if (size == nullptr) continue;
    return {std::strtol(size, nullptr, 10), rank != nullptr && rank == std::string_view("0")};
  }
  return {};
}

}  // namespace

std::unique_ptr<Workers> join_workers(std::span<char*> arguments) {
  if (arguments.size() < 2 || arguments[1] != std::string_view("train") ||
      std::ranges::find(arguments, std::string_view(kShardedFlag)) == arguments.end()) {
    return nullptr;
  }
  const long copies = find_launch().copies;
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
  const Launch launch = find_launch();
  if (launch.copies <= 1 || launch.is_first) return;
  throw OptionError(fmt::format(
      "a launcher started {} copies, which would all write the same output; add --sharded to train "
      "together, or --independent if each copy has an output of its own",
      launch.copies));
}

}  // namespace advgpu::cli
