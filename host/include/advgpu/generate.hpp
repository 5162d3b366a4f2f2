// Random graphs for demos, tests and benchmarks.
//
// Both generators take linear time, and make exactly the number of edges asked for, without loops
// or repeats. If there are at least as many edges as nodes, every node has an edge. Nodes are named
// "0", "1", ... in a shuffled order, so neither hubs nor communities lie together in memory. The
// same options give the same graph at any thread count.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"

namespace advgpu {

struct PlantedOptions {
  std::size_t nodes = 1000;
  std::size_t communities = 5;  ///< Their sizes differ by at most one.
  double mean_degree = 16;
  double mixing = 0.1;  ///< The share of edges that join two communities.
  std::uint64_t seed = 1;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
};

struct PlantedGraph {
  Graph graph;
  std::vector<std::uint32_t> community;  ///< Each node's community, counted from 0.
};

/// Makes an undirected graph with known communities. Throws OptionError if there are too few pairs
/// of nodes for the edges asked for.
ADVGPU_API PlantedGraph generate_planted(const PlantedOptions& options = {});

struct RmatOptions {
  std::size_t nodes = 1000;  ///< Any count from 2, not only a power of two.
  std::uint64_t edges = 10 * nodes;
  /// How uneven the degrees are, from 0.5 (a uniform random graph) to 0.95. To choose each end of
  /// an edge, the generator halves the range of nodes until one is left. It takes the first half
  /// with this probability, rounded to the nearest 1/256. The default gives R-MAT's quadrants the
  /// probabilities 0.58, 0.18, 0.18 and 0.06.
  double skew = 0.76;
  bool weighted = false;  ///< Gives the edges integer weights from 1 to 10.
  bool directed = false;
  std::uint64_t seed = 1;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
};

/// Makes a graph with heavy-tailed degrees. Throws OptionError if it is too dense for its skew.
ADVGPU_API Graph generate_rmat(const RmatOptions& options = {});

}  // namespace advgpu
