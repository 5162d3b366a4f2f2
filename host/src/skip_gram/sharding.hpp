// What a skip-gram run checks before its workers begin.
#pragma once

#include <functional>

#include "advgpu/memory.hpp"
#include "advgpu/train.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "host/src/shard/worker_group.hpp"

namespace advgpu {

/// Names what keeps such a run from being sharded. It is empty if nothing does.
std::string obstacle_to_sharding(const SkipGramOptions& options, const TrainControl& control);

// These three throw InputError if the workers differ.
void require_same_options(WorkerGroup& group, const SkipGramOptions& options);
void require_same_job(WorkerGroup& group, kernels::Backend& backend, const SkipGramOptions& options,
                      const TrainControl& control);
void require_same_graph(WorkerGroup& group, const ResidentGraph& graph, const Names& names);

/// `count` returns what a worker of the given group needs. If that does not fit, the OutOfMemory
/// says how many workers would do, provided that the run `can_be_sharded`.
void require_room(WorkerGroup& group, kernels::Backend& backend, bool can_be_sharded,
                  const std::function<MemoryNeed(WorkerGroup&)>& count);

}  // namespace advgpu
