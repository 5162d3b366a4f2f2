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
  const std::uint64_t* offsets = nullptr;  ///< rows + 1 of them.
  const std::uint32_t* indices = nullptr;
  const float* values = nullptr;
};

/// A finite row for each node, or nothing. Dense rows may lie on the host or the device.
struct FeatureView {
  std::variant<std::monostate, MatrixView<const float>, SparseMatrixView> matrix;
  const Names* column_names = nullptr;  ///< If set, an encoder keeps them, and embed() checks them.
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
  /// Sparse if under a quarter of the values are not zero, whatever the file's format.
  std::variant<Matrix<float>, SparseMatrix> matrix;
  Names column_names;  ///< Empty if the file has none.
  /// The table's columns that were left out: those of words, and those of classes.
  std::vector<std::string> ignored_columns;

  FeatureView features() const {
    const auto view = [](const auto& owner) { return decltype(FeatureView::matrix)(owner.view()); };
    return {std::visit(view, matrix), column_names.size() == 0 ? nullptr : &column_names};
  }
};

struct FeatureOptions {
  /// The node that the first row without a name belongs to: 0 or 1. By default the graph shows it.
  std::optional<unsigned> first_node;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
  TableOptions table;
};

/// Reads Matrix Market, .npy, .npz or a table, gzipped or not. docs/file-formats.md has the forms.
/// A node that has features and is not in `graph` is added to it, with no edges, which can renumber
/// the others.
///
/// Throws InputError for a malformed or ambiguous file, and for a node that has no row.
ADVGPU_API FeaturedGraph read_features(const std::filesystem::path& path, Graph graph,
                                       const FeatureOptions& options = {});

}  // namespace advgpu
