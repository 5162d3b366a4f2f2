// What the train command says while it trains, for either family of models.
#pragma once

#include <fmt/format.h>

#include <string>

#include "advgpu/context.hpp"
#include "advgpu/graph.hpp"
#include "interrupt.hpp"
#include "progress_bar.hpp"

namespace advgpu::cli {

inline void announce(const Context& context, const Graph& graph, const std::string& flags,
                     double fraction_done) {
  fmt::print(stderr, "Training {} nodes and {} edges on {}, with\n {}\n", graph.node_count(),
             graph.edge_count(), context.name(), flags);
  if (fraction_done > 0) fmt::print(stderr, "Resuming at {:.0f}%\n", 100 * fraction_done);
}

[[noreturn]] inline void end_stopped(ProgressBar& bar, const InterruptGuard& interrupt,
                                     const std::string& checkpoint) {
  bar.clear();
  fmt::print(stderr, "Stopped. Add --resume to go on from {}\n", checkpoint);
  interrupt.end_process();
}

}  // namespace advgpu::cli
