// The public kernels' options from keyword arguments. A function and its plan share them.
#pragma once

#include "advgpu/autoencoder.hpp"
#include "advgpu/layers.hpp"
#include "advgpu/options.hpp"
#include "advgpu/pairs.hpp"
#include "advgpu/tiles.hpp"
#include "keywords.hpp"

namespace advgpu::python {

inline void take_options(Keywords& keywords, WalkLaw& law) {
  keywords.take("p", law.p).take("q", law.q).take("plus", law.plus).take("restart", law.restart);
}

inline void take_options(Keywords& keywords, WalkOptions& options) {
  take_options(keywords, options.law);
  keywords.take("seed", options.seed)
      .take("epoch", options.epoch)
      .take("first_walk", options.first_walk);
}

inline void take_options(Keywords& keywords, PairSampleOptions& options) {
  take_options(keywords, options.law);
  keywords.take("length", options.length)
      .take("window", options.window)
      .take("edges", options.edges)
      .take("seed", options.seed)
      .take("epoch", options.epoch)
      .take("first_pair", options.first_pair);
}

inline void take_options(Keywords& keywords, TileLossOptions& options) {
  keywords.take("window", options.window)
      .take("negatives", options.negatives)
      .take("radius", options.radius)
      .take("lambda_", options.lambda);
}

inline void take_options(Keywords& keywords, PairLossOptions& options) {
  keywords.choose<Adversary>("adversary", options.adversary, kAdversaryNames)
      .take("epsilon", options.epsilon)
      .take("lambda_", options.lambda)
      .take("one_table", options.one_table)
      .take("seed", options.seed)
      .take("step", options.step);
}

inline void take_options(Keywords& keywords, DecoderOptions& options) {
  keywords.choose<Decoder>("decoder", options.decoder, kDecoderNames)
      .take("seed", options.seed)
      .take("epoch", options.epoch);
}

/// Takes the last of a call's keywords, and refuses any that are left.
template <typename Options>
Options kernel_options(Keywords keywords, const char* kernel) {
  Options options;
  take_options(keywords, options);
  keywords.finish(kernel);
  return options;
}

}  // namespace advgpu::python
