// What the train command says while it trains, for either family of models.
#pragma once

#include <fmt/format.h>

#include <string>

#include "advgpu/context.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/graph.hpp"
#include "advgpu/workers.hpp"
#include "interrupt.hpp"
#include "progress_bar.hpp"
#include "spelling.hpp"

namespace advgpu::cli {

inline void announce(const Context& context, const Graph& graph, const std::string& flags,
                     double fraction_done) {
  fmt::print(stderr, "Training {} nodes and {} edges on {}, with\n {}\n", graph.node_count(),
             graph.edge_count(), context.name(), flags);
  if (fraction_done > 0) fmt::print(stderr, "Resuming at {:.0f}%\n", 100 * fraction_done);
}

inline void warn_of_failed_save(ProgressBar& bar, const OutputError& error) {
  bar.clear();
  fmt::print(stderr, "The checkpoint was not saved, and training goes on: {}\n",
             error.message(as_flag));
}

/// Calls `write` with the model that `train` makes, even if its last checkpoint then fails the run.
template <typename Train, typename Write>
auto train_and_write(Train train, Write write) {
  using TrainedModel = decltype(train());
  try {
    TrainedModel model = train();
    write(model);
    return model;
  } catch (const CheckpointError<TrainedModel>& error) {
    write(error.model());
    throw OutputError(
        fmt::format("the vectors were written, but the checkpoint was not: {}", error.marked()));
  }
}

[[noreturn]] inline void end_stopped(ProgressBar& bar, const InterruptGuard& interrupt,
                                     const std::string& checkpoint, Workers* workers = nullptr) {
  bar.clear();
  fmt::print(stderr, "Stopped. Add --resume to go on from {}\n", checkpoint);
  // The first worker to end makes the launcher kill the rest, so all wait until that has been said.
  if (workers != nullptr) workers->together([] {});
  interrupt.end_process();
}

}  // namespace advgpu::cli
