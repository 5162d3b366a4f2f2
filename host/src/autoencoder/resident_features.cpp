#include "host/src/autoencoder/resident_features.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "host/src/graph/transposed.hpp"
#include "host/src/text.hpp"
#include "kernels/graphs.hpp"
#include "kernels/tables.hpp"

namespace advgpu {
namespace {

void require_row_for_each_node(std::size_t rows, std::uint32_t nodes) {
  if (rows == nodes) return;
  throw InputError(fmt::format("the features have {} rows, for {} nodes", rows, nodes));
}

void require_feature_count(std::size_t columns) {
  require_range("the number of features", columns, 1, kMaxNodes - kernels::kRowAlignment);
}

void require_usable_rows(const std::vector<float>& norms) {
  const auto bad = std::ranges::find_if(norms, [](float norm) { return !std::isfinite(norm); });
  if (bad != norms.end()) {
    throw InputError(fmt::format(
        "row {} of the features is not finite, or is too large to square; only a model that is "
        "trained with {} takes missing values",
        bad - norms.begin(), mention("scale_features", "true")));
  }
  if (std::ranges::max(norms) == 0) throw InputError("the features are all zero");
}

void require_sound(const SparseMatrixView& view) {
  if (view.offsets == nullptr || view.offsets[0] != 0 ||
      !std::is_sorted(view.offsets, view.offsets + view.rows + 1)) {
    throw InputError("the sparse features' offsets must start at 0 and ascend");
  }
  if (view.offsets[view.rows] != 0 && (view.indices == nullptr || view.values == nullptr)) {
    throw InputError("the sparse features have no indices or no values");
  }
  for (std::size_t row = 0; row < view.rows; ++row) {
    const std::span indices(view.indices + view.offsets[row], view.indices + view.offsets[row + 1]);
    if (std::ranges::adjacent_find(indices, std::greater_equal()) != indices.end() ||
        (!indices.empty() && indices.back() >= view.columns)) {
      throw InputError(
          fmt::format("row {} of the sparse features: its indices must ascend and stay below {}",
                      row, view.columns));
    }
  }
}

void upload_sparse(kernels::Backend& backend, const SparseMatrixView& view,
                   ResidentSparse& matrix) {
  const std::uint64_t entries = view.offsets[view.rows];
  matrix.offsets.assign({view.offsets, view.rows + 1});
  matrix.indices.assign({view.indices, entries});
  matrix.values.assign({view.values, entries});
  const kernels::GraphRef rows{static_cast<std::uint32_t>(view.rows), matrix.offsets.data()};
  backend.graphs().for_each(entries, kernels::ListSources{rows, matrix.sources.data()});
}

}  // namespace

FeatureSize size_of(const FeatureView& view, std::uint32_t nodes) {
  FeatureSize size;
  if (const auto* dense = std::get_if<MatrixView<const float>>(&view.matrix)) {
    require_row_for_each_node(dense->rows, nodes);
    require_feature_count(size.columns = dense->columns);
    require_shape("the features", *dense, nodes, dense->columns);
  } else if (const auto* sparse = std::get_if<SparseMatrixView>(&view.matrix)) {
    require_row_for_each_node(sparse->rows, nodes);
    require_feature_count(size.columns = sparse->columns);
    require_sound(*sparse);
    size.entries = sparse->offsets[nodes];
  }
  for (const CategoryColumn& column : view.categories) {
    require_row_for_each_node(column.values.size(), nodes);
    if (std::ranges::count(view.categories, column.name, &CategoryColumn::name) > 1)
      throw InputError(fmt::format("several columns are named {}", excerpt(column.name)));
  }
  if (view.column_names != nullptr && view.column_names->size() != size.columns) {
    throw InputError(fmt::format("the features have {} columns, and names for {}", size.columns,
                                 view.column_names->size()));
  }
  return size;
}

ResidentFeatures::ResidentFeatures(kernels::Arena arena, const FeatureSize& size,
                                   std::uint32_t nodes)
    : backend_(arena.backend()), shape_{nodes, nodes} {
  if (size.columns == 0) return;
  require_feature_count(size.columns);
  shape_.dim = static_cast<std::uint32_t>(size.columns);
  if (size.entries) {
    require_range("the number of feature entries", *size.entries, 0, std::uint64_t{1} << 48);
    sparse_ = {arena, nodes, columns(), *size.entries};
    transpose_ = {arena, columns(), nodes, *size.entries};
    arena.declare_host(*size.entries * (2 * sizeof(float) + sizeof(NodeId)) +
                       size.columns * sizeof(std::uint64_t));
  } else {
    dense_ = kernels::Buffer<float>::filled(arena, shape_.elements());
  }
}

ResidentFeatures::ResidentFeatures(kernels::Backend& backend, const FeatureView& view,
                                   std::uint32_t nodes, bool unit_rows)
    : ResidentFeatures(backend, size_of(view, nodes), nodes) {
  if (const auto* dense = std::get_if<MatrixView<const float>>(&view.matrix))
    load(*dense, unit_rows);
  if (const auto* sparse = std::get_if<SparseMatrixView>(&view.matrix)) load(*sparse, unit_rows);
}

void ResidentFeatures::load(MatrixView<const float> view, bool unit_rows) {
  require_reachable(backend_, view.memory);
  copy_in(backend_, view, dense_.data(), shape_.stride());
  const kernels::Buffer<float> norms(backend_, shape_.nodes);
  backend_.tables().row_norms(dense_.data(), shape_, norms.data());
  require_usable_rows(norms.to_host());
  const kernels::DivideRows divide{dense_.data(), shape_, norms.data()};
  if (unit_rows) backend_.tables().for_each(divide.count(), divide);
}

void ResidentFeatures::load(const SparseMatrixView& view, bool unit_rows) {
  std::vector<float> values(view.values, view.values + view.offsets[view.rows]);
  std::vector<float> norms(view.rows);
  for (std::size_t row = 0; row < view.rows; ++row) {
    const std::span own(values.data() + view.offsets[row], values.data() + view.offsets[row + 1]);
    norms[row] = std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 0.0F));
    for (float& value : own) value *= unit_rows ? kernels::inverse_or_zero(norms[row]) : 1;
  }
  require_usable_rows(norms);
  SparseMatrixView scaled = view;
  scaled.values = values.data();
  upload_sparse(backend_, scaled, sparse_);
  upload_sparse(backend_, transposed(scaled).view(), transpose_);
}

kernels::Work ResidentFeatures::product(bool transposed, const float* in, float* out,
                                        std::uint32_t dim,
                                        kernels::ProductWorkspace& workspace) const {
  if (dense_.size() == 0) {
    return backend_.layers().prepare(
        kernels::SparseProduct{(transposed ? transpose_ : sparse_).ref(), in, out, dim}, workspace);
  }
  return backend_.layers().prepare(
      kernels::DenseProduct{
          .left = dense_.data(),
          .right = in,
          .out = out,
          .shape = {transposed ? columns() : shape_.nodes, dim},
          .depth = transposed ? shape_.nodes : columns(),
          .transposed = transposed ? kernels::Transposed::left : kernels::Transposed::neither},
      workspace);
}

}  // namespace advgpu
