#pragma once

#include "advgpu/train.hpp"

namespace advgpu::test {

inline Model train_on_cpu(const Graph& graph, const SkipGramOptions& options,
                          const TrainControl& control = {}, unsigned threads = 1) {
  Context context({.device = Device::cpu, .threads = threads});
  return train(context, graph, options, control);
}

}  // namespace advgpu::test
