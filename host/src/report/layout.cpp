#include "advgpu/layout.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

#include "host/src/plans/validate.hpp"
#include "host/src/report/layout_checks.hpp"
#include "host/src/report/layout_steps.hpp"
#include "host/src/shuffle.hpp"
#include "kernels/math/table_rows.hpp"

namespace advgpu {
namespace {

/// Checks the vectors, and says which rows the metric can compare with others.
std::vector<bool> comparable_rows(MatrixView<const float> vectors, Metric metric) {
  if (vectors.memory != Memory::host) throw InputError("a layout needs vectors in host memory");
  table_shape("vectors", vectors);
  constexpr float kLimit = kernels::CheckMagnitudes::kLimit;
  std::vector<bool> comparable(vectors.rows);
  for (std::size_t row = 0; row < vectors.rows; ++row) {
    const std::span<const float> values = vectors.row(row);
    if (!std::ranges::all_of(values, [](float value) { return std::abs(value) <= kLimit; })) {
      throw InputError(fmt::format(
          "row {} of vectors has a value that is not finite, or is beyond {:g}", row, kLimit));
    }
    comparable[row] =
        metric == Metric::l2 || std::ranges::any_of(values, [](float value) { return value != 0; });
  }
  return comparable;
}

/// The nodes for the map, ascending.
std::vector<NodeId> choose_nodes(const std::vector<bool>& comparable,
                                 const LayoutOptions& options) {
  std::vector<NodeId> shuffled =
      shuffled_indices(comparable.size(), layout_stream(options.seed, LayoutDraw::sample));
  std::vector<bool> kept(comparable.size());
  for (const NodeId node : options.keep) {
    require_range("a node to keep", std::size_t{node}, 0, kept.size() - 1);
    kept[node] = true;
  }
  const auto others = std::ranges::stable_partition(shuffled, [&](NodeId n) { return kept[n]; });
  std::ranges::stable_partition(others, [&](NodeId node) { return comparable[node]; });
  const std::size_t wanted = std::max(options.max_nodes, shuffled.size() - others.size());
  shuffled.resize(std::min(wanted, shuffled.size()));
  std::ranges::sort(shuffled);
  shuffled.shrink_to_fit();
  return shuffled;
}

void copy_node_rows(MatrixView<const float> from, std::span<const NodeId> nodes, Matrix<float>& to,
                    std::size_t first = 0) {
  for (const NodeId node : nodes) std::ranges::copy(from.row(node), to.row(first++).begin());
}

std::array<float, 2> point_below(const Matrix<float>& points) {
  float left = points.row(0)[0];
  float right = left;
  float bottom = points.row(0)[1];
  for (std::size_t row = 1; row < points.rows(); ++row) {
    left = std::min(left, points.row(row)[0]);
    right = std::max(right, points.row(row)[0]);
    bottom = std::min(bottom, points.row(row)[1]);
  }
  return {(left + right) / 2, bottom - 1 - (right - left) / 20};
}

/// The mean of the anchors' points, discounting those far from the first, so that a node between
/// two clusters joins one and does not float in the gap.
void place_beside(std::span<const NodeId> anchors, const Matrix<float>& points,
                  std::span<float> place) {
  const std::span<const float> first = points.row(anchors[0]);
  float total = 0;
  for (const NodeId anchor : anchors) {
    const std::span<const float> point = points.row(anchor);
    const float dx = point[0] - first[0];
    const float dy = point[1] - first[1];
    const float weight = 1 / (1 + dx * dx + dy * dy);
    place[0] += weight * point[0];
    place[1] += weight * point[1];
    total += weight;
  }
  for (float& value : place) value /= total;
}

/// Fills the zeroed rows of `points` for `strays`, from the rows for `anchors`.
void place_strays(Context& context, MatrixView<const float> vectors, Metric metric,
                  std::span<const NodeId> anchors, std::span<const NodeId> strays,
                  Matrix<float>& points) {
  // The search takes its queries from the table that it searches, so each batch of strays is
  // appended to the anchors.
  const std::size_t batch = std::min(strays.size(), std::max<std::size_t>(anchors.size() / 8, 256));
  const std::size_t k = std::min<std::size_t>(anchors.size(), 5);
  Matrix<float> table(anchors.size() + batch, vectors.columns);
  copy_node_rows(vectors, anchors, table);
  Matrix<float> eligible(table.rows(), 1);
  std::ranges::fill(eligible.values().first(anchors.size()), 1.0F);
  Matrix<NodeId> queries(batch, 1);
  std::iota(queries.values().begin(), queries.values().end(), anchors.size());
  Matrix<NodeId> found(batch, k);
  Matrix<float> distances(batch, k);
  for (std::size_t first = 0; first < strays.size(); first += batch) {
    const auto asked = strays.subspan(first, std::min(batch, strays.size() - first));
    copy_node_rows(vectors, asked, table, anchors.size());
    find_neighbors(context, {table.view(), metric, queries.view(), eligible.view()}, found.view(),
                   distances.view());
    for (std::size_t i = 0; i < asked.size(); ++i) {
      for (NodeId& anchor : found.row(i)) anchor = anchors[anchor];
      place_beside(found.row(i), points, points.row(asked[i]));
    }
  }
}

}  // namespace

Layout layout(Context& context, MatrixView<const float> vectors, const LayoutOptions& options) {
  require_range("k", options.k, 1, kMaxLayoutNeighbors);
  require_range("max_nodes", options.max_nodes, 1, kMaxNodes);
  const std::vector<bool> comparable = comparable_rows(vectors, options.metric);
  Layout map{.nodes = choose_nodes(comparable, options),
             .metric = options.metric,
             .total_nodes = vectors.rows};
  map.points = {map.nodes.size(), 2};
  map.neighbors = {map.nodes.size(), options.k};
  map.distances = {map.nodes.size(), options.k};
  std::ranges::fill(map.neighbors.values(), kNoNode);
  std::ranges::fill(map.distances.values(), std::numeric_limits<float>::infinity());

  std::vector<NodeId> free_nodes = map.nodes;
  std::erase_if(free_nodes, [&](NodeId node) { return !comparable[node]; });
  if (free_nodes.empty()) return map;
  Matrix<float> rows(free_nodes.size(), vectors.columns);
  copy_node_rows(vectors, free_nodes, rows);
  const Neighbors nearest = neighbors(context, rows.view(), {options.k, options.metric});
  Matrix<float> points =
      principal_plane(rows.view(), options.metric == Metric::cosine, options.seed);
  settle_points(points.view(), nearest, options.seed, static_cast<int>(context.threads()));
  map.zero_point = point_below(points);

  std::size_t row = 0;
  for (std::size_t place = 0; place < map.nodes.size(); ++place) {
    if (!comparable[map.nodes[place]]) {
      std::ranges::copy(map.zero_point, map.points.row(place).begin());
      continue;
    }
    std::ranges::copy(points.row(row), map.points.row(place).begin());
    std::ranges::copy(nearest.distances.row(row), map.distances.row(place).begin());
    std::ranges::transform(
        nearest.nodes.row(row++), map.neighbors.row(place).begin(),
        [&](NodeId other) { return other == kNoNode ? other : free_nodes[other]; });
  }
  return map;
}

Matrix<float> coordinates(Context& context, MatrixView<const float> vectors, const Layout& map) {
  const std::vector<bool> comparable = comparable_rows(vectors, map.metric);
  check_layout(map, vectors.rows);
  Matrix<float> points(vectors.rows, 2);
  std::vector<NodeId> anchors;
  std::vector<NodeId> strays;
  std::size_t place = 0;
  for (NodeId node = 0; node < vectors.rows; ++node) {
    if (place < map.nodes.size() && map.nodes[place] == node) {
      std::ranges::copy(map.points.row(place++), points.row(node).begin());
      if (comparable[node]) anchors.push_back(node);
    } else if (comparable[node]) {
      strays.push_back(node);
    } else {
      std::ranges::copy(map.zero_point, points.row(node).begin());
    }
  }
  if (strays.empty()) return points;
  if (anchors.empty()) throw InputError("the map has only zero vectors to place the others by");
  place_strays(context, vectors, map.metric, anchors, strays, points);
  return points;
}

}  // namespace advgpu
