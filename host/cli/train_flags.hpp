// What the train command's two families of models share.
#pragma once

#include <string>
#include <vector>

#include "advgpu/train.hpp"
#include "feature_flags.hpp"
#include "flags.hpp"
#include "graph_flags.hpp"
#include "model_flags.hpp"

namespace advgpu::cli {

struct TrainFlags {
  GraphFlags graph;
  ContextOptions context;
  ModelFlags model;
  TrainControl control;
  FeatureFlags features;
  std::vector<std::string> validation;
  std::string output;
  std::string context_output;
  std::string checkpoint;
  std::string init;
  bool json = false;
  bool independent = false;
};

void run_train_autoencoder(const TrainFlags& flags, bool featured);

}  // namespace advgpu::cli
