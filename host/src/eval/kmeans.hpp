#pragma once

#include <cstdint>
#include <vector>

#include "host/src/eval/points.hpp"
#include "host/src/work_meter.hpp"
#include "kernels/math/random.hpp"

namespace advgpu {

struct Clustering {
  std::vector<std::uint32_t> cluster;  ///< For each point.
  Eigen::ArrayXd squared_distance;     ///< From each point to its centroid.
};

/// One run of Lloyd's algorithm, from a greedy k-means++ start.
Clustering run_kmeans(const Points& points, Eigen::Index clusters, kernels::RandomStream random,
                      TaskMeter& meter);

}  // namespace advgpu
