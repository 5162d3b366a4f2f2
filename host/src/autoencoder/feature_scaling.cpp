#include "host/src/autoencoder/feature_scaling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "host/src/autoencoder/feature_numbers.hpp"
#include "host/src/graph/name_index.hpp"
#include "host/src/plans/staged.hpp"
#include "host/src/text.hpp"

namespace advgpu {
namespace {

/// The columns that the summary names, by what becomes of them.
struct ColumnLists {
  bool has_names = false;
  std::vector<std::string> counts;
  std::vector<std::string> measurements;
  std::vector<std::string> block;
  std::vector<std::string> categories;
  std::vector<std::string> constant;
  std::vector<std::string> incomplete;
  std::uint64_t missing = 0;

  void note_missing(const std::string& label, std::size_t values) {
    if (values != 0) incomplete.push_back(label);
    missing += values;
  }

  std::string summary() const {
    const auto some = [](const std::vector<std::string>& labels) {
      constexpr std::size_t kShown = 8;
      return fmt::format(
          "{}{}", fmt::join(labels | std::views::take(kShown), ", "),
          labels.size() > kShown ? fmt::format(" and {} more", labels.size() - kShown) : "");
    };
    std::vector<std::string> lines;
    if (!counts.empty()) {
      lines.push_back(
          "Weighted by rarity, as counts or indicators: " +
          (has_names ? some(counts)
                     : fmt::format("{} column{}", counts.size(), counts.size() == 1 ? "" : "s")));
    }
    if (!measurements.empty())
      lines.push_back("Centred and scaled, as measurements: " + some(measurements));
    if (!block.empty())
      lines.push_back("Centred and given one unit, as a block of like columns: " + some(block));
    if (!categories.empty())
      lines.push_back("Turned into indicators, as categories: " + some(categories));
    if (!constant.empty()) lines.push_back("Dropped, as constant: " + some(constant));
    if (missing != 0) {
      lines.push_back(fmt::format(
          "Missing values, taken as a measurement's median and otherwise as none: {}, in {}",
          missing, some(incomplete)));
    }
    return fmt::format("{}", fmt::join(lines, "\n"));
  }
};

/// A value that only one node has would make it like no other, so it gets no indicator.
void fit_category(const CategoryColumn& column, FittedScaling& fitted, ColumnLists& lists) {
  const std::size_t nodes = column.values.size();
  std::map<std::string_view, std::size_t> holders;
  for (std::size_t node = 0; node < nodes; ++node) ++holders[column.values[node]];
  const std::string label = excerpt(column.name);
  if (holders.size() == 1) return lists.constant.push_back(label);
  const std::size_t missing = holders[""];
  CategoryScale scale{column.name};
  std::size_t covered = 0;
  for (const auto& [level, count] : holders) {
    if (level.empty() || count == 1) continue;
    scale.levels.push_back(level);
    scale.weights.push_back(rarity_weight(count, nodes));
    covered += count;
  }
  if (2 * covered < nodes - missing) return fitted.ignored_columns.push_back(column.name);
  lists.categories.push_back(fmt::format("{} ({})", label, scale.weights.size()));
  lists.note_missing(label, missing);
  fitted.scaling.categories.push_back(std::move(scale));
}

/// Calls add(row, column, value) for each scaled value that is not zero, in the matrix's order.
template <typename Add>
void each_scaled_value(const FeatureScaling& scaling, const FeatureView& view, std::size_t nodes,
                       const Add& add) {
  std::vector<std::pair<const Names*, NameIndex>> categories;
  for (const CategoryScale& scale : scaling.categories) {
    const auto found = std::ranges::find(view.categories, scale.name, &CategoryColumn::name);
    if (found == view.categories.end()) {
      throw InputError(fmt::format(
          "the encoder was trained with the categories of the column {}, which the features lack",
          excerpt(scale.name)));
    }
    categories.emplace_back(&found->values, NameIndex(scale.levels));
  }
  const std::vector<ColumnScale>& scales = scaling.columns;
  // A zero in a centred column does not stay zero.
  std::vector<std::size_t> centred;
  std::vector<std::size_t> places(scales.size());
  std::size_t numbers = 0;
  for (std::size_t column = 0; column < scales.size(); ++column) {
    if (scales[column].center != 0) centred.push_back(column);
    if (scales[column].weight != 0) places[column] = numbers++;
  }
  for (std::size_t row = 0; row < nodes; ++row) {
    const auto add_scaled = [&](std::size_t column, float value) {
      const float scaled = scaled_value(scales[column], value);
      if (scaled != 0) add(row, places[column], scaled);
    };
    auto next = centred.begin();
    const auto add_zeros_below = [&](std::size_t column) {
      for (; next != centred.end() && *next <= column; ++next) {
        if (*next < column) add_scaled(*next, 0);
      }
    };
    each_nonzero(view, row, [&](std::size_t column, float value) {
      add_zeros_below(column);
      add_scaled(column, value);
    });
    add_zeros_below(scales.size());
    std::size_t first = numbers;
    for (std::size_t i = 0; i < categories.size(); ++i) {
      const auto& [values, levels] = categories[i];
      const std::vector<float>& weights = scaling.categories[i].weights;
      const NodeId level = levels.find((*values)[row]);
      if (level != kNoNode) add(row, first + level, weights[level]);
      first += weights.size();
    }
    if (scaling.bias != 0) add(row, first, scaling.bias);
  }
}

}  // namespace

HostFeatures::HostFeatures(kernels::Backend& backend, const FeatureView& view) : view_(view) {
  const auto* dense = std::get_if<MatrixView<const float>>(&view.matrix);
  if (dense == nullptr || dense->memory == Memory::host) return;
  require_reachable(backend, dense->memory);
  copy_ = Matrix<float>(dense->rows, dense->columns);
  copy_out(backend, dense->data, dense->stride, copy_.view());
  view_.matrix = std::as_const(copy_).view();
}

FittedScaling fit_scaling(const FeatureView& view, std::size_t nodes) {
  FittedColumns numbers = fit_columns(view, nodes);
  FittedScaling fitted{{.columns = std::move(numbers.scales)}};
  ColumnLists lists{.has_names = view.column_names != nullptr};
  for (std::size_t column = 0; column < numbers.kinds.size(); ++column) {
    const ColumnKind kind = numbers.kinds[column];
    const std::string label = column_label(view, column);
    if (kind == ColumnKind::count) lists.counts.push_back(label);
    if (kind == ColumnKind::measurement) lists.measurements.push_back(label);
    if (kind == ColumnKind::block) lists.block.push_back(label);
    if (kind == ColumnKind::constant) {
      lists.constant.push_back(label);
    } else {
      lists.note_missing(label, numbers.missing[column]);
    }
  }
  for (const CategoryColumn& column : view.categories) fit_category(column, fitted, lists);
  if (numbers.nonzeros == 0 && lists.categories.empty()) {
    const std::vector<std::string>& rare = fitted.ignored_columns;
    throw InputError(fmt::format(
        "the features are all zero, constant or free text{}, so they tell nothing of the nodes; "
        "train without them",
        rare.empty() ? "" : fmt::format(" (most values of {} occur once)", excerpt(rare[0]))));
  }
  // Scaling a row to length 1 would lose how large its values are, unless one of them is fixed.
  constexpr std::uint64_t kFewValues = 4;
  if (!lists.measurements.empty() || !lists.block.empty() || numbers.nonzeros < kFewValues * nodes)
    fitted.scaling.bias = numbers.bias_size;
  fitted.summary = lists.summary();
  return fitted;
}

std::size_t scaled_columns(const FeatureScaling& scaling) {
  std::size_t columns = scaling.bias != 0 ? 1 : 0;
  for (const ColumnScale& scale : scaling.columns) columns += scale.weight != 0 ? 1 : 0;
  for (const CategoryScale& scale : scaling.categories) columns += scale.weights.size();
  return columns;
}

SparseMatrix scale_to_sparse(const FeatureScaling& scaling, const FeatureView& view,
                             std::size_t nodes) {
  SparseMatrix matrix{.columns = scaled_columns(scaling)};
  each_scaled_value(scaling, view, nodes, [&](std::size_t row, std::size_t column, float value) {
    matrix.offsets.resize(row + 1, matrix.values.size());
    matrix.indices.push_back(static_cast<std::uint32_t>(column));
    matrix.values.push_back(value);
  });
  matrix.offsets.resize(nodes + 1, matrix.values.size());
  return matrix;
}

ScaledFeatures::ScaledFeatures(const FeatureScaling& scaling, const FeatureView& view,
                               std::size_t nodes) {
  const std::size_t columns = scaled_columns(scaling);
  if (!std::holds_alternative<MatrixView<const float>>(view.matrix) ||
      columns > 4 * scaling.columns.size()) {
    matrix_ = scale_to_sparse(scaling, view, nodes);
    return;
  }
  Matrix<float>& dense = matrix_.emplace<Matrix<float>>(nodes, columns);
  each_scaled_value(scaling, view, nodes, [&](std::size_t row, std::size_t column, float value) {
    dense.row(row)[column] = value;
  });
}

FeatureView ScaledFeatures::view() const {
  return std::visit([](const auto& matrix) { return FeatureView{matrix.view()}; }, matrix_);
}

FeatureSize scaled_size_bound(FeatureSize size, std::size_t nodes) {
  // Centring fills in a column's zeros, which are under half of it. The bias is one more column.
  if (size.entries) size.entries = 2 * std::min(*size.entries, std::uint64_t{1} << 60) + nodes;
  ++size.columns;
  return size;
}

std::uint64_t scaling_bytes(const FeatureSize& scaled, std::size_t nodes) {
  // A dense matrix may have been copied from a device. A sparse one may double as it grows.
  constexpr std::uint64_t kColumnBytes = 256;
  return scaled.columns * kColumnBytes +
         (scaled.entries ? 16 * (*scaled.entries + nodes) : 12 * scaled.columns * nodes);
}

}  // namespace advgpu
