#include "host/src/autoencoder/feature_scaling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

#include "host/src/graph/name_index.hpp"
#include "host/src/plans/staged.hpp"
#include "host/src/text.hpp"

namespace advgpu {
namespace {

/// Calls visit(column, value) for each value of a row that is not zero, missing ones included.
template <typename Visit>
void each_nonzero(const FeatureView& view, std::size_t row, const Visit& visit) {
  if (const auto* dense = std::get_if<MatrixView<const float>>(&view.matrix)) {
    const std::span<const float> values = dense->row(row);
    for (std::size_t column = 0; column < values.size(); ++column) {
      if (values[column] != 0) visit(column, values[column]);
    }
  } else if (const auto* sparse = std::get_if<SparseMatrixView>(&view.matrix)) {
    for (std::uint64_t at = sparse->offsets[row]; at < sparse->offsets[row + 1]; ++at) {
      if (sparse->values[at] != 0) visit(std::size_t{sparse->indices[at]}, sparse->values[at]);
    }
  }
}

/// Beyond 3 units a value grows only as its logarithm, so that no outlier takes over.
float scaled_value(const ColumnScale& scale, float value) {
  constexpr double kLinearUnits = 3;
  if (std::isnan(value) || scale.weight == 0) return 0;
  const double units = (static_cast<double>(value) - scale.center) / scale.unit;
  const double excess = std::abs(units) - kLinearUnits;
  return scale.weight *
         static_cast<float>(excess > 0 ? std::copysign(kLinearUnits + std::log1p(excess), units)
                                       : units);
}

/// This is TF-IDF's inverse document frequency.
float rarity_weight(std::size_t holders, std::size_t nodes) {
  return static_cast<float>(
      1 + std::log(static_cast<double>(nodes + 1) / static_cast<double>(holders + 1)));
}

enum class ColumnKind : std::uint8_t { constant, count, measurement };

struct ColumnTally {
  std::uint32_t nonzeros = 0;
  std::uint32_t missing = 0;
  float lowest = std::numeric_limits<float>::infinity();  // These two leave the zeros out.
  float highest = -std::numeric_limits<float>::infinity();
  double magnitudes = 0;
  ColumnKind kind = ColumnKind::constant;
};

void decide_kinds(std::vector<ColumnTally>& tallies, std::size_t nodes) {
  const auto is_mostly_zero = [&](const ColumnTally& tally) {
    return 2 * std::size_t{tally.nonzeros} <= nodes - tally.missing;
  };
  // Among words, a common column that counts from 1 is a word too.
  constexpr std::ptrdiff_t kLeastWords = 100;
  const bool has_words = std::ranges::count_if(tallies, is_mostly_zero) >= kLeastWords;
  for (ColumnTally& tally : tallies) {
    const bool one_value = tally.lowest == tally.highest;
    if (tally.nonzeros == 0 || (one_value && tally.nonzeros == nodes)) continue;
    const bool counts = one_value || is_mostly_zero(tally) || (has_words && tally.lowest == 1);
    tally.kind = counts ? ColumnKind::count : ColumnKind::measurement;
  }
}

std::string column_label(const FeatureView& view, std::size_t column) {
  return view.column_names != nullptr ? excerpt((*view.column_names)[column])
                                      : fmt::format("column {}", column + 1);
}

std::vector<ColumnTally> tally_columns(const FeatureView& view, std::size_t nodes) {
  std::vector<ColumnTally> tallies(view.columns());
  for (std::size_t row = 0; row < nodes; ++row) {
    each_nonzero(view, row, [&](std::size_t column, float value) {
      ColumnTally& tally = tallies[column];
      if (std::isinf(value)) {
        throw InputError(fmt::format("row {} of the features is infinite in {}", row,
                                     column_label(view, column)));
      }
      if (std::isnan(value)) {
        ++tally.missing;
        return;
      }
      ++tally.nonzeros;
      tally.lowest = std::min(tally.lowest, value);
      tally.highest = std::max(tally.highest, value);
      tally.magnitudes += std::abs(value);
    });
  }
  decide_kinds(tallies, nodes);
  return tallies;
}

float median_of(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// `sample` has some of the values, and not all of them are the same.
ColumnScale measurement_scale(const std::vector<float>& sample, float size) {
  ColumnScale scale{.center = median_of(sample), .weight = 1};
  std::vector<float> distances;
  for (const float value : sample) {
    if (value != scale.center) distances.push_back(std::abs(value / 2 - scale.center / 2));
  }
  // Normal values have a deviation of 1.5 times their median distance from the centre.
  scale.unit = static_cast<float>(std::clamp<double>(3.0 * median_of(std::move(distances)),
                                                     std::numeric_limits<float>::min(),
                                                     std::numeric_limits<float>::max()));
  double squares = 0;
  for (const float value : sample) squares += std::pow(scaled_value(scale, value), 2);
  scale.weight = size / static_cast<float>(std::sqrt(squares / static_cast<double>(sample.size())));
  return scale;
}

/// This is a measurement's root mean square, so that it weighs about as much as a category with a
/// few levels.
constexpr float kMeasurementSize = 2;

/// A measurement with more zeros than this may be a common word.
bool is_seldom_zero(const ColumnTally& tally, std::size_t nodes) {
  return tally.kind == ColumnKind::measurement && tally.nonzeros > (nodes - tally.missing) / 10 * 9;
}

/// Returns the size of the bias, and of the measurements that are seldom zero. Together those weigh
/// at least a tenth as much as the counts, so that they are not lost among many words.
float raised_size(const std::vector<ColumnTally>& tallies, std::size_t nodes) {
  double count_squares = 0;
  double measurements = 0;
  for (const ColumnTally& tally : tallies) {
    measurements += is_seldom_zero(tally, nodes) ? 1 : 0;
    if (tally.kind != ColumnKind::count) continue;
    count_squares += tally.nonzeros * std::pow(rarity_weight(tally.nonzeros, nodes), 2);
  }
  if (measurements == 0) return kMeasurementSize;
  const double squares = 0.1 * count_squares / static_cast<double>(nodes) / measurements;
  return std::max(kMeasurementSize, static_cast<float>(std::sqrt(squares)));
}

std::vector<ColumnScale> fit_columns(const FeatureView& view, std::size_t nodes,
                                     const std::vector<ColumnTally>& tallies) {
  constexpr std::size_t kSampleValues = 1 << 16;
  const auto spacing = [&](const ColumnTally& tally) {
    return kernels::ceil_div(nodes - tally.missing, kSampleValues);
  };
  std::vector<std::vector<float>> samples(tallies.size());
  std::vector<std::uint32_t> seen(tallies.size());
  for (std::size_t row = 0; row < nodes; ++row) {
    each_nonzero(view, row, [&](std::size_t column, float value) {
      const ColumnTally& tally = tallies[column];
      if (tally.kind == ColumnKind::measurement && !std::isnan(value) &&
          seen[column]++ % spacing(tally) == 0) {
        samples[column].push_back(value);
      }
    });
  }
  const float raised = raised_size(tallies, nodes);
  std::vector<ColumnScale> scales(tallies.size());
  for (std::size_t column = 0; column < scales.size(); ++column) {
    const ColumnTally& tally = tallies[column];
    std::vector<float>& sample = samples[column];
    if (tally.kind == ColumnKind::count) {
      scales[column] = {.unit = static_cast<float>(tally.magnitudes / tally.nonzeros),
                        .weight = rarity_weight(tally.nonzeros, nodes)};
    } else if (tally.kind == ColumnKind::measurement) {
      sample.resize(sample.size() + (nodes - tally.missing - tally.nonzeros) / spacing(tally));
      if (spacing(tally) > 1) sample.insert(sample.end(), {tally.lowest, tally.highest});
      scales[column] =
          measurement_scale(sample, is_seldom_zero(tally, nodes) ? raised : kMeasurementSize);
    }
  }
  return scales;
}

/// The columns that the summary names, by what becomes of them.
struct ColumnLists {
  std::size_t counts = 0;
  std::vector<std::string> measurements;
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
    if (counts != 0) {
      lines.push_back(fmt::format("Weighted by rarity, as counts or indicators: {} column{}",
                                  counts, counts == 1 ? "" : "s"));
    }
    if (!measurements.empty())
      lines.push_back("Centred and scaled, as measurements: " + some(measurements));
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
  const std::vector<ColumnTally> tallies = tally_columns(view, nodes);
  FittedScaling fitted{{.columns = fit_columns(view, nodes, tallies)}};
  ColumnLists lists;
  std::uint64_t counted = 0;
  for (std::size_t column = 0; column < tallies.size(); ++column) {
    const ColumnKind kind = tallies[column].kind;
    if (kind == ColumnKind::constant) {
      lists.constant.push_back(column_label(view, column));
      continue;
    }
    if (kind == ColumnKind::measurement) lists.measurements.push_back(column_label(view, column));
    lists.counts += kind == ColumnKind::count ? 1 : 0;
    counted += tallies[column].nonzeros;
    lists.note_missing(column_label(view, column), tallies[column].missing);
  }
  for (const CategoryColumn& column : view.categories) fit_category(column, fitted, lists);
  if (counted == 0 && lists.categories.empty()) {
    const std::vector<std::string>& rare = fitted.ignored_columns;
    throw InputError(fmt::format(
        "the features are all zero, constant or free text{}, so they tell nothing of the nodes; "
        "train without them",
        rare.empty() ? "" : fmt::format(" (most values of {} occur once)", excerpt(rare[0]))));
  }
  // Scaling a row to length 1 would lose how large its values are, unless one of them is fixed.
  constexpr std::uint64_t kFewValues = 4;
  if (!lists.measurements.empty() || counted < kFewValues * nodes)
    fitted.scaling.bias = raised_size(tallies, nodes);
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
  constexpr std::uint64_t kColumnBytes = 128;
  return scaled.columns * kColumnBytes +
         (scaled.entries ? 16 * (*scaled.entries + nodes) : 12 * scaled.columns * nodes);
}

}  // namespace advgpu
