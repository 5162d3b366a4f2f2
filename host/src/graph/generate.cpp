#include "advgpu/generate.hpp"

#include <fmt/format.h>

#include <cmath>

#include "advgpu/errors.hpp"
#include "host/src/checks.hpp"
#include "host/src/graph/distinct_pairs.hpp"
#include "host/src/graph/footprint.hpp"
#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/shuffle.hpp"
#include "host/src/system/host_memory.hpp"
#include "host/src/system/threads.hpp"

namespace advgpu {
namespace {

using kernels::RandomStream;

constexpr std::size_t kGeneratedEdgesATask = 1 << 14;

/// The epoch in the key of each random stream. Drawing edges uses one epoch for each round, so
/// `edges` must come last.
enum class GeneratorDraw : std::uint32_t { ids, weights, edges };

kernels::StreamKey generator_key(std::uint64_t seed, GeneratorDraw draw) {
  return {seed, kernels::Purpose::generate, static_cast<std::uint32_t>(draw)};
}

struct GeneratedEdges {
  std::vector<Edge> edges;
  std::vector<NodeId> ids;  ///< Each node's id after the shuffle.
};

/// Draws distinct edges, and then shuffles the nodes' ids.
GeneratedEdges generate_edges(const auto& options, std::uint64_t count, bool directed,
                              const auto& draw) {
  const kernels::StreamKey key = generator_key(options.seed, GeneratorDraw::edges);
  std::vector<Edge> edges = draw_distinct_pairs({count, directed, key, options.threads}, draw);
  std::vector<NodeId> ids =
      shuffled_indices(options.nodes, {generator_key(options.seed, GeneratorDraw::ids), 0});
  const auto rename = [&](std::size_t i) {
    edges[i] = {ids[edges[i].source], ids[edges[i].target]};
  };
  parallel_tasks(count, resolve_threads(options.threads), rename, kGeneratedEdgesATask);
  return {std::move(edges), std::move(ids)};
}

/// In the first round, edge i starts from node i, so that no node is left without an edge. If that
/// edge is a repeat, its twin already touches the node, so later rounds may start anywhere.
bool starts_from_own_node(std::uint32_t position, std::uint32_t round, std::size_t nodes) {
  return round == 0 && position < nodes;
}

NodeId draw_skewed_node(NodeId nodes, std::uint32_t first_half_in_256, RandomStream& random) {
  NodeId begin = 0;
  NodeId size = nodes;
  while (size > 1) {
    std::uint64_t bits = random.bits();
    for (int level = 0; level < 8; ++level, bits >>= 8) {
      // Free of branches, which could not be predicted. A range of one node stays as it is.
      const auto second = static_cast<NodeId>((bits & 0xFF) >= first_half_in_256 && size > 1);
      begin += second * ((size + 1) / 2);
      size = (size + 1 - second) / 2;
    }
  }
  return begin;
}

std::vector<float> draw_edge_weights(const RmatOptions& options) {
  std::vector<float> weights(options.weighted ? options.edges : 0);
  const kernels::StreamKey key = generator_key(options.seed, GeneratorDraw::weights);
  const auto draw = [&](std::size_t edge) {
    weights[edge] = static_cast<float>(1 + RandomStream(key, edge).below(10));
  };
  parallel_tasks(weights.size(), resolve_threads(options.threads), draw, kGeneratedEdgesATask);
  return weights;
}

void require_room_for_edges(std::uint64_t edges, std::uint64_t room, std::string_view where) {
  if (edges > room) {
    throw OptionError(
        fmt::format("{} edges do not fit {}: there is room for {}", edges, where, room));
  }
}

void require_memory_to_generate(std::uint64_t nodes, std::uint64_t edges, bool weighted,
                                bool directed) {
  if (edges >= PairOwners::kNobody) return;  // That case is refused elsewhere.
  require_host_memory(nodes * kNumberedNameBytes + edges * (sizeof(Edge) + (weighted ? 4 : 0)) +
                          graph_building_bytes(nodes, edges, weighted, directed),
                      fmt::format("a graph of {} nodes and {} edges", nodes, edges));
}

}  // namespace

PlantedGraph generate_planted(const PlantedOptions& options) {
  require_range<std::size_t>("nodes", options.nodes, 2, kMaxNodes);
  require_range<std::size_t>("communities", options.communities, 1, options.nodes / 2);
  const auto nodes = static_cast<NodeId>(options.nodes);
  const auto communities = static_cast<NodeId>(options.communities);
  require_range("mean_degree", options.mean_degree, 1.0, nodes - 1.0);
  require_range("mixing", options.mixing, 0.0, 1.0);

  // Until the ids are scrambled, node i is in community i % communities.
  const auto size_of = [=](NodeId community) {
    return kernels::ceil_div(nodes - community, communities);
  };
  std::uint64_t room_inside = 0;
  for (NodeId c = 0; c < communities; ++c) room_inside += pairs_among(size_of(c));
  const double wanted = options.mean_degree * nodes / 2;
  const auto count = static_cast<std::uint64_t>(std::round(wanted));
  const auto inside = static_cast<std::uint64_t>(std::round(wanted * (1 - options.mixing)));
  require_room_for_edges(inside, room_inside, "inside the communities");
  require_room_for_edges(count - inside, pairs_among(nodes) - room_inside,
                         "between the communities");
  require_memory_to_generate(nodes, count, false, false);

  const auto draw = [&](std::uint32_t position, std::uint32_t round, RandomStream& random) {
    const auto any_below = [&](NodeId bound) { return static_cast<NodeId>(random.below(bound)); };
    const NodeId source =
        starts_from_own_node(position, round, nodes) ? position : any_below(nodes);
    const NodeId own = source % communities;
    NodeId target = source;
    if (position < inside) {
      while (target == source) target = own + communities * any_below(size_of(own));
    } else {
      while (target % communities == own) target = any_below(nodes);
    }
    return Edge{source, target};
  };
  const auto [edges, ids] = generate_edges(options, count, false, draw);
  std::vector<std::uint32_t> community(nodes);
  for (NodeId node = 0; node < nodes; ++node) community[ids[node]] = node % communities;
  return {Graph(Names::numbered(nodes), edges, {}, {.threads = options.threads}),
          std::move(community)};
}

Graph generate_rmat(const RmatOptions& options) {
  require_range<std::size_t>("nodes", options.nodes, 2, kMaxNodes);
  require_range<std::uint64_t>("edges", options.edges, 1,
                               pairs_among(options.nodes) * (options.directed ? 2 : 1));
  require_range("skew", options.skew, 0.5, 0.95);
  require_memory_to_generate(options.nodes, options.edges, options.weighted, options.directed);
  const auto nodes = static_cast<NodeId>(options.nodes);
  const auto skew = static_cast<std::uint32_t>(std::lround(options.skew * 256));

  const auto draw = [=](std::uint32_t position, std::uint32_t round, RandomStream& random) {
    const NodeId source = starts_from_own_node(position, round, nodes)
                              ? position
                              : draw_skewed_node(nodes, skew, random);
    NodeId target = source;
    while (target == source) target = draw_skewed_node(nodes, skew, random);
    return Edge{source, target};
  };
  const std::vector<Edge> edges =
      generate_edges(options, options.edges, options.directed, draw).edges;
  return {Names::numbered(nodes),
          edges,
          draw_edge_weights(options),
          {.directed = options.directed, .threads = options.threads}};
}

}  // namespace advgpu
