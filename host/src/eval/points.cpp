#include "host/src/eval/points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "host/src/checks.hpp"
#include "host/src/graph/huge_pages.hpp"
#include "host/src/system/host_memory.hpp"

namespace advgpu {

void check_vectors_to_evaluate(MatrixView<const float> vectors) {
  if (vectors.memory != Memory::host) throw InputError("evaluation needs vectors in host memory");
  if (vectors.rows == 0 || vectors.columns == 0) throw InputError("there are no vectors");
  for (std::size_t row = 0; row < vectors.rows; ++row) {
    if (!all_finite(vectors.row(row))) {
      throw InputError(fmt::format("row {} of the vectors has a value that is not finite", row));
    }
  }
}

std::vector<NodeId> labelled_nodes(const Labels& labels, std::size_t rows) {
  if (labels.classes.size() != rows) {
    throw InputError(fmt::format("the labels are for {} nodes, but there are {} vectors",
                                 labels.classes.size(), rows));
  }
  std::vector<NodeId> nodes;
  bool varied = false;
  for (NodeId node = 0; node < rows; ++node) {
    const auto& classes = labels.classes[node];
    if (classes.empty()) continue;
    if (std::ranges::adjacent_find(classes, std::greater_equal()) != classes.end() ||
        classes.back() >= labels.class_names.size()) {
      throw InputError(fmt::format("the classes of node {} must ascend, and stay below {}", node,
                                   labels.class_names.size()));
    }
    nodes.push_back(node);
    varied |= classes != labels.classes[nodes.front()];
  }
  if (!varied) throw InputError("the labels need at least two classes, on different nodes");
  return nodes;
}

Points gather_points(MatrixView<const float> vectors, std::span<const NodeId> nodes, bool unit) {
  const std::size_t bytes = sizeof(float) * vectors.columns * nodes.size();
  require_host_memory(bytes, "evaluating the vectors");
  Points points(vectors.columns, nodes.size());
  prefer_huge_pages(points.data(), bytes);
  for (Eigen::Index i = 0; i < points.cols(); ++i) {
    const Eigen::Map<const Eigen::VectorXf> row(vectors.row(nodes[i]).data(), points.rows());
    const double length = unit ? row.cast<double>().norm() : 0;
    points.col(i) = (row.cast<double>() / (length > 0 ? length : 1)).cast<float>();
  }
  return points;
}

}  // namespace advgpu
