#pragma once

#include <cstdint>

#include "kernels/math/random.hpp"

namespace advgpu::links {

/// What the predictor draws at random. Its streams follow the two that split_edges() uses.
enum class Draw : std::uint32_t { asked_nodes = 2, folds, examples, ranker, factors, cells };

inline kernels::StreamKey stream_key(std::uint64_t seed, Draw draw) {
  return {seed, kernels::Purpose::split, static_cast<std::uint32_t>(draw)};
}

inline kernels::RandomStream random_stream(std::uint64_t seed, Draw draw, std::uint64_t item) {
  return {stream_key(seed, draw), item};
}

}  // namespace advgpu::links
