#include "host/src/autoencoder/feature_numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "advgpu/errors.hpp"
#include "host/src/text.hpp"
#include "kernels/math/portable.hpp"

namespace advgpu {
namespace {

struct ColumnTally {
  std::uint32_t nonzeros = 0;
  std::uint32_t zeros = 0;
  std::uint32_t ones = 0;
  float lowest = std::numeric_limits<float>::infinity();  // These two leave the zeros out.
  float highest = -std::numeric_limits<float>::infinity();
  double magnitudes = 0;
  double logarithms = 0;

  std::size_t known() const { return std::size_t{zeros} + nonzeros; }
  bool is_mostly_zero() const { return nonzeros <= zeros; }
  bool is_seldom_zero() const { return nonzeros > known() / 10 * 9; }
};

std::vector<ColumnTally> tally_columns(const FeatureView& view, std::size_t nodes) {
  std::vector<ColumnTally> tallies(view.columns(), {.zeros = static_cast<std::uint32_t>(nodes)});
  for (std::size_t row = 0; row < nodes; ++row) {
    each_nonzero(view, row, [&](std::size_t column, float value) {
      ColumnTally& tally = tallies[column];
      if (std::isinf(value)) {
        throw InputError(fmt::format("row {} of the features is infinite in {}", row,
                                     column_label(view, column)));
      }
      --tally.zeros;
      if (std::isnan(value)) return;
      ++tally.nonzeros;
      tally.ones += value == 1 ? 1 : 0;
      tally.lowest = std::min(tally.lowest, value);
      tally.highest = std::max(tally.highest, value);
      tally.magnitudes += std::abs(value);
      tally.logarithms += std::log(std::abs(value));
    });
  }
  return tallies;
}

/// Even a common word is mostly absent or there once, which a rating or a month is not. A column
/// that is seldom zero may be a code such as 1 or 2, so nearly all of it must be 0 or 1.
bool is_common_word(const ColumnTally& tally) {
  const std::size_t repeats = tally.nonzeros - tally.ones;
  return tally.lowest == 1 && repeats * (tally.is_seldom_zero() ? 10 : 2) <= tally.known();
}

ColumnKind kind_of(const ColumnTally& tally, std::size_t nodes, bool among_words) {
  const bool one_value = tally.lowest == tally.highest;
  if (tally.nonzeros == 0 || (one_value && tally.nonzeros == nodes)) return ColumnKind::constant;
  return one_value || tally.is_mostly_zero() || (among_words && is_common_word(tally))
             ? ColumnKind::count
             : ColumnKind::measurement;
}

/// One outlier can raise a mean until all other values vanish, but hardly moves a geometric mean.
/// Words come in bursts, which their mean damps, so they keep it unless it is far out.
float count_unit(const ColumnTally& tally, bool among_words) {
  constexpr double kMostBurst = 5;
  const double mean = tally.magnitudes / tally.nonzeros;
  const double geometric = std::exp(tally.logarithms / tally.nonzeros);
  const bool keeps_mean =
      tally.lowest == tally.highest || (among_words && mean <= kMostBurst * geometric);
  return static_cast<float>(keeps_mean ? mean : std::min(mean, geometric));
}

float median_of(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// A column that is centred, but has no weight yet.
struct Measurement {
  std::size_t column = 0;
  ColumnTally tally;
  ColumnScale scale;
  float size = 0;  ///< The root mean square of its values at a weight of 1.

  double spread() const { return static_cast<double>(size) * scale.unit; }
  /// A common word's weight, as after TF-IDF, is often zero and does not count from 1.
  bool is_no_word() const { return tally.is_seldom_zero() || tally.lowest == 1; }
};

/// `sample` has some of the values, and not all of them are the same.
Measurement measurement_of(std::size_t column, const ColumnTally& tally,
                           const std::vector<float>& sample) {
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
  return {column, tally, scale,
          static_cast<float>(std::sqrt(squares / static_cast<double>(sample.size())))};
}

std::vector<Measurement> centre_measurements(const FeatureView& view, std::size_t nodes,
                                             const std::vector<ColumnTally>& tallies,
                                             const std::vector<ColumnKind>& kinds) {
  constexpr std::size_t kSampleValues = 1 << 16;
  const auto spacing = [&](std::size_t column) {
    return kernels::ceil_div(tallies[column].known(), kSampleValues);
  };
  std::vector<std::vector<float>> samples(tallies.size());
  std::vector<std::uint32_t> seen(tallies.size());
  for (std::size_t row = 0; row < nodes; ++row) {
    each_nonzero(view, row, [&](std::size_t column, float value) {
      if (kinds[column] == ColumnKind::measurement && !std::isnan(value) &&
          seen[column]++ % spacing(column) == 0) {
        samples[column].push_back(value);
      }
    });
  }
  std::vector<Measurement> measurements;
  for (std::size_t column = 0; column < tallies.size(); ++column) {
    if (kinds[column] != ColumnKind::measurement) continue;
    const ColumnTally& tally = tallies[column];
    std::vector<float>& sample = samples[column];
    sample.resize(sample.size() + tally.zeros / spacing(column));
    if (spacing(column) > 1) sample.insert(sample.end(), {tally.lowest, tally.highest});
    measurements.push_back(measurement_of(column, tally, sample));
  }
  return measurements;
}

/// Takes out the measurements that form a block, if there is one. Their spreads tell which of them
/// matter, as after PCA, and scaling each alone would raise the noise to the size of the signal.
std::vector<Measurement> take_block(std::vector<Measurement>& measurements) {
  constexpr std::size_t kLeastColumns = 16;
  if (measurements.size() < kLeastColumns) return {};
  const auto middle = measurements.begin() + std::ssize(measurements) / 2;
  std::ranges::nth_element(measurements, middle, {}, &Measurement::spread);
  const double typical = middle->spread();
  const auto is_typical = [&](const Measurement& column) {
    return column.spread() >= typical / 3 && column.spread() <= 3 * typical;
  };
  // Principal components take both signs, and their spreads fall a long way.
  const auto belongs = [&](const Measurement& column) {
    const bool both_signs = column.tally.lowest < 0 && column.tally.highest > 0;
    return is_typical(column) || (both_signs && column.spread() <= 10 * typical);
  };
  std::vector<Measurement> block;
  std::ranges::copy_if(measurements, std::back_inserter(block), belongs);
  if (block.size() < kLeastColumns ||
      2 * std::ranges::count_if(block, is_typical) < std::ssize(measurements))
    return {};
  std::erase_if(measurements, belongs);
  return block;
}

/// The root mean squares that measurements are given beside the counts.
class MeasurementSizes {
 public:
  /// `count_squares` is about the mean squared length of a node's scaled counts.
  MeasurementSizes(double count_squares, const std::vector<Measurement>& measurements)
      : most_squares_(std::max(kMostColumns * kSize * kSize, count_squares / 2)) {
    const auto raised =
        static_cast<double>(std::ranges::count_if(measurements, &Measurement::is_no_word));
    if (raised != 0) least_ = static_cast<float>(std::sqrt(0.1 * count_squares / raised));
  }

  /// For a column in a group of this many. Together they weigh no more than a few, or than half of
  /// the counts, so that a category or a flag beside them stays among the first singular vectors.
  float capped(std::size_t columns) const {
    return std::min(kSize,
                    static_cast<float>(std::sqrt(most_squares_ / static_cast<double>(columns))));
  }

  /// For such a column that is surely no word. All of those together weigh at least a tenth as much
  /// as the counts, so that they are not lost among many words.
  float raised(std::size_t columns) const { return std::max(capped(columns), least_); }

 private:
  /// At this size a measurement weighs about as much as a category with a few levels.
  static constexpr float kSize = 2;
  static constexpr double kMostColumns = 8;

  double most_squares_;
  float least_ = 0;
};

/// Gives the block one unit and one weight, so that its columns' root mean square is about `size`.
void scale_block(const std::vector<Measurement>& block, float size, FittedColumns& fitted) {
  float unit = 0;
  double squares = 0;
  for (const Measurement& column : block) {
    unit = std::max(unit, column.scale.unit);
    squares += column.spread() * column.spread() / static_cast<double>(block.size());
  }
  for (const Measurement& column : block) {
    fitted.kinds[column.column] = ColumnKind::block;
    fitted.scales[column.column] = {column.scale.center, unit,
                                    static_cast<float>(unit / std::sqrt(squares) * size)};
  }
}

}  // namespace

float rarity_weight(std::size_t holders, std::size_t nodes) {
  return static_cast<float>(
      1 + std::log(static_cast<double>(nodes + 1) / static_cast<double>(holders + 1)));
}

std::string column_label(const FeatureView& view, std::size_t column) {
  return view.column_names != nullptr ? excerpt((*view.column_names)[column])
                                      : fmt::format("column {}", column + 1);
}

FittedColumns fit_columns(const FeatureView& view, std::size_t nodes) {
  const std::vector<ColumnTally> tallies = tally_columns(view, nodes);
  constexpr std::ptrdiff_t kLeastWords = 100;
  const bool among_words =
      std::ranges::count_if(tallies, &ColumnTally::is_mostly_zero) >= kLeastWords;
  FittedColumns fitted;
  double count_squares = 0;
  for (const ColumnTally& tally : tallies) {
    const ColumnKind kind = fitted.kinds.emplace_back(kind_of(tally, nodes, among_words));
    ColumnScale& scale = fitted.scales.emplace_back();
    fitted.missing.push_back(static_cast<std::uint32_t>(nodes - tally.known()));
    if (kind != ColumnKind::constant) fitted.nonzeros += tally.nonzeros;
    if (kind != ColumnKind::count) continue;
    scale = {.unit = count_unit(tally, among_words),
             .weight = rarity_weight(tally.nonzeros, nodes)};
    count_squares += tally.nonzeros * std::pow(scale.weight, 2);
  }

  std::vector<Measurement> measurements = centre_measurements(view, nodes, tallies, fitted.kinds);
  const MeasurementSizes sizes(count_squares / static_cast<double>(nodes), measurements);
  const std::vector<Measurement> block = take_block(measurements);
  if (!block.empty()) scale_block(block, sizes.raised(block.size()), fitted);
  for (const Measurement& column : measurements) {
    const float size =
        column.is_no_word() ? sizes.raised(measurements.size()) : sizes.capped(measurements.size());
    fitted.scales[column.column] = {column.scale.center, column.scale.unit, size / column.size};
  }
  fitted.bias_size = sizes.raised(1);
  return fitted;
}

}  // namespace advgpu
