// The command as one of several processes that mpirun or srun has started.
#pragma once

#include <memory>
#include <span>

#include "advgpu/workers.hpp"

namespace advgpu::cli {

inline constexpr const char* kShardedFlag = "--sharded";

/// Returns the workers if the arguments ask for a sharded run, and then silences all but the first.
/// This comes before the arguments are parsed, so that even a mistake in them is reported once.
std::unique_ptr<Workers> join_workers(std::span<char*> arguments);

/// Throws OptionError in all but the first of the copies that a launcher has started. The first may
/// well be alone: an interactive Slurm shell has the variables of the first of several tasks.
void refuse_unsharded_copies();

}  // namespace advgpu::cli
