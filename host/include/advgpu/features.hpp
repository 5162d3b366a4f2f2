// The nodes' features, which an autoencoder's encoder starts from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/read_graph.hpp"

namespace advgpu {

/// A borrowed matrix in compressed sparse rows, in host memory. Each row's indices ascend strictly.
struct SparseMatrixView {
  std::size_t rows = 0;
  std::size_t columns = 0;
  const std::uint64_t* offsets = nullptr;  ///< rows + 1 values.
  const std::uint32_t* indices = nullptr;
  const float* values = nullptr;
};

/// An N × F matrix of finite features, with a row for each node, or no features at all. A dense
/// matrix may be in host or device memory.
struct FeatureView {
  std::variant<std::monostate, MatrixView<const float>, SparseMatrixView> matrix;
  /// The names of the F columns, if they have any. An encoder keeps them, and embed() checks them.
  const Names* column_names = nullptr;
};

struct SparseMatrix {
  std::size_t columns = 0;
  std::vector<std::uint64_t> offsets = {0};
  std::vector<std::uint32_t> indices;
  std::vector<float> values;

  SparseMatrixView view() const {
    return {offsets.size() - 1, columns, offsets.data(), indices.data(), values.data()};
  }
};

/// A graph, and a row of features for each of its nodes.
struct FeaturedGraph {
  Graph graph;
  /// The matrix is sparse if under a quarter of its values are nonzero, whatever the file's format.
  std::variant<Matrix<float>, SparseMatrix> matrix;
  Names column_names;  ///< Empty if the file has none.
  /// The names of the columns that were left out, because they hold words or class labels.
  std::vector<std::string> ignored_columns;

  FeatureView features() const {
    const auto view = [](const auto& owner) { return decltype(FeatureView::matrix)(owner.view()); };
    return {std::visit(view, matrix), column_names.size() == 0 ? nullptr : &column_names};
  }
};

struct FeatureOptions {
  /// For a file whose rows have no names: whether the first row belongs to node "0" or node "1". By
  /// default this is worked out from the graph's names.
  std::optional<unsigned> first_node;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
  TableOptions table;
};

/// Reads the features of a graph's nodes from Matrix Market, .npy, .npz or a table, gzipped or not.
/// docs/autoencoders.md describes the forms. A node that has features but is not in `graph` is
/// added with no edges. That can renumber the other nodes, so use the graph that is returned.
///
/// Throws InputError for a malformed or ambiguous file, and for a node that has no row.
///
///     auto input = advgpu::read_features("features.mtx", advgpu::read_graph("edges.tsv"));
ADVGPU_API FeaturedGraph read_features(const std::filesystem::path& path, Graph graph,
                                       const FeatureOptions& options = {});

}  // namespace advgpu
