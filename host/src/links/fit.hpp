#pragma once

#include <memory>
#include <optional>

#include "advgpu/predict.hpp"
#include "host/src/links/ranker.hpp"
#include "host/src/links/survey.hpp"

namespace advgpu::links {

/// All that the predictor learns from a graph. The surveys borrow the members above them.
struct Fit {
  Fit(Context& context, const Edges& edges, const PredictorOptions& options);

  int threads;
  Topology topology;
  std::unique_ptr<const Content> content;  ///< Null without features.
  Embeddings embeddings;
  Surveys surveys;
  Ranker ranker;
  std::optional<HeldOutRecall> held_out;
};

}  // namespace advgpu::links
