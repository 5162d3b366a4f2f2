#pragma once

#include "advgpu/memory.hpp"
#include "advgpu/train.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "host/src/shard/worker_group.hpp"

namespace advgpu {

inline constexpr std::string_view kSkipGramKind = "skip-gram";
/// The members of EpochReport, as a model file names them.
inline constexpr std::array<std::string_view, 4> kSkipGramMetrics{"loss", "adversarial_loss",
                                                                  "mean_norm", "radius"};

struct TrainingGraph {
  CsrView view;
  ResidentGraph::Trust trust;
  ResidentGraph* prepared = nullptr;  ///< If it is set, `view` shows its arrays.
};

/// For all these calls, the options have passed validate().
Model train_skip_gram(kernels::Backend& backend, const TrainingGraph& input, const Names& names,
                      const SkipGramOptions& asked, const TrainControl& control,
                      WorkerGroup& group);
SkipGramOptions start_skip_gram(ResidentGraph& shared, const SkipGramOptions& options,
                                Tables<float> tables, Tables<float> squares);
MemoryNeed skip_gram_memory(kernels::Backend& backend, const GraphSize& graph,
                            const SkipGramOptions& options);

}  // namespace advgpu
