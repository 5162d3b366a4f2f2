#include "host/src/skip_gram/warm_rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/src/graph/name_index.hpp"
#include "host/src/plans/staged.hpp"
#include "host/src/run/model_file.hpp"
#include "host/src/skip_gram/rotation.hpp"
#include "host/src/text.hpp"

namespace advgpu {
namespace {

/// Both optimisers divide their step by the root of this.
constexpr float kFrozenSquares = std::numeric_limits<float>::infinity();
/// Tiles train rows to about this length. A shorter row would have to grow, and turn as it did.
constexpr double kTrainedTileLength = 3;

double length_of(std::span<const float> row) {
  return std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
}

double mean_length_of(const Matrix<float>& rows) {
  return length_of(rows.values()) / std::sqrt(rows.rows());
}

/// A row that is already of length 1 keeps its bytes, and so does a row of zeros.
void write_unit_row(std::span<const float> row, std::span<float> unit) {
  const double length = length_of(row);
  const double divisor = length == 0 || std::abs(length - 1) < 1e-5 ? 1 : length;
  std::ranges::transform(row, unit.begin(),
                         [&](float value) { return static_cast<float>(value / divisor); });
}

void require_usable_start(const WarmStart& init, std::uint32_t dim) {
  if (init.vectors.columns() != dim) {
    throw OptionError(fmt::format("the vectors to start from have {} dimensions, but {} is {}",
                                  init.vectors.columns(), mention("dim"), dim));
  }
  const bool has_tables = init.targets.rows() + init.contexts.rows() != 0;
  for (const Matrix<float>* table : {&init.vectors, &init.targets, &init.contexts}) {
    require_shape("each table to start from", table->view(), init.names.size(), dim);
    if (!std::isfinite(length_of(table->values()))) {
      throw InputError("the vectors to start from are not finite, or are too large to square");
    }
    if (!has_tables) return;
  }
}

}  // namespace

WarmRows::WarmRows(kernels::Backend& backend, const TrainControl& control, const Names& names,
                   std::uint32_t dim)
    : backend_(backend), init_(control.init), freeze_(control.freeze) {
  if (init_ == nullptr) {
    if (freeze_) throw OptionError(mention("freeze") + " has no effect without " + mention("init"));
    return;
  }
  require_usable_start(*init_, dim);
  const NameIndex earlier(init_->names);
  sources_.resize(names.size());
  std::vector<bool> found(init_->names.size());
  double shortest = std::numeric_limits<double>::infinity();
  double longest = 0;
  for (std::size_t node = 0; node < names.size(); ++node) {
    const NodeId source = earlier.find(names[node]);
    if (source != kNoNode) found[source] = true;
    // A node that had no edge has a row of zeros, which is no start.
    const double length = source == kNoNode ? 0 : length_of(init_->vectors.row(source));
    sources_[node] = length > 0 ? source : kNoNode;
    if (length > 0) shortest = std::min(shortest, length);
    longest = std::max(longest, length);
  }
  raw_vectors_ = longest > 1.05 * shortest;
  known_ = names.size() - std::ranges::count(sources_, kNoNode);
  dropped_ = std::ranges::count(found, false);
  if (known_ == 0) {
    throw InputError(fmt::format("the vectors to start from have none of the nodes, such as {}",
                                 excerpt(names[0])));
  }
}

std::uint64_t WarmRows::fingerprint() const {
  if (init_ == nullptr) return 0;
  std::uint32_t sum = 0;
  for (const auto bytes :
       {std::as_bytes(std::span(sources_)), std::as_bytes(init_->vectors.values()),
        std::as_bytes(init_->targets.values()), std::as_bytes(init_->contexts.values())}) {
    sum = extend_checksum(sum, bytes);
  }
  return std::uint64_t{sum} << 2 | (freeze_ ? 3 : 1);
}

void WarmRows::edit_known_rows(MatrixView<float> table, const Edit& edit) const {
  constexpr std::size_t kBlockFloats = std::size_t{1} << 20;
  if (table.rows == 0) return;
  Matrix<float> block(std::min(table.rows, kBlockFloats / table.columns), table.columns);
  for (std::size_t first = 0; first < table.rows; first += block.rows()) {
    MatrixView<float> rows = block.view();
    rows.rows = std::min(rows.rows, table.rows - first);
    copy_out(backend_, table.row(first).data(), table.stride, rows);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      if (sources_[first + i] != kNoNode) edit(rows.row(i), sources_[first + i]);
    }
    copy_in<float>(backend_, rows, table.row(first).data(), table.stride);
  }
}

void WarmRows::fill_known_rows(MatrixView<float> table, float value) const {
  edit_known_rows(table,
                  [&](std::span<float> row, NodeId /*source*/) { std::ranges::fill(row, value); });
}

// Smoothed vectors are not the rows that they came from, and new nodes that trained against them
// would land elsewhere than their like. So all the rows train, and restore_frozen() follows.
bool WarmRows::freezes_tables(const Settings& settings) const {
  return freeze_ && (has_tables() || settings.resolved.raw);
}

// Contexts that have only begun to learn would drag the targets away. On pairs the settled squares
// are large enough to prevent that.
bool WarmRows::fits_contexts_first(const Settings& settings) const {
  return init_ != nullptr && !has_tables() && !freezes_tables(settings) && settings.on_tiles() &&
         settings.epochs > 1;
}

void WarmRows::start(const StateList& state, const Settings& settings) const {
  if (init_ == nullptr) return;
  const bool frozen = freezes_tables(settings);
  // Another program's vectors may have any scale. Only frozen raw ones must keep it.
  const double mean_length = mean_length_of(init_->vectors);
  const double wanted_length = settings.on_tiles() ? kTrainedTileLength : 1;
  const float scale = has_tables() || frozen ? 1 : static_cast<float>(wanted_length / mean_length);
  const auto take = [&](const std::string& side, const Matrix<float>& earlier, bool held) {
    edit_known_rows(state.floats(side), [&](std::span<float> row, NodeId source) {
      std::ranges::transform(earlier.row(source), row.begin(), [&](float x) { return scale * x; });
    });
    fill_known_rows(state.floats(side + "_squares"), held ? kFrozenSquares : kSettledSquares);
  };
  take("target", has_tables() ? init_->targets : init_->vectors,
       frozen || fits_contexts_first(settings));
  // Contexts of zero pull on no target until they have learnt from it. Any guess drags them away.
  has_tables() ? take("context", init_->contexts, frozen)
               : fill_known_rows(state.floats("context"), 0);
}

void WarmRows::end_first_epoch(const StateList& state, const Settings& settings) const {
  if (!fits_contexts_first(settings)) return;
  // One step turns a short row further than a long one, so it takes shorter steps.
  constexpr double kMostShortened = 10;
  const double mean_length = mean_length_of(init_->vectors);
  edit_known_rows(state.floats("target_squares"), [&](std::span<float> squares, NodeId source) {
    const double shortness = mean_length / length_of(init_->vectors.row(source));
    const double slowed = std::clamp(shortness * shortness, 1., kMostShortened);
    std::ranges::fill(squares, static_cast<float>(kSettledSquares * slowed * slowed));
  });
}

Matrix<float> WarmRows::rotation_onto_earlier(MatrixView<float> vectors) const {
  constexpr std::size_t kMostSampled = 4096;
  const std::size_t spacing = kernels::ceil_div(known_, kMostSampled);
  Matrix<float> trained(known_ / spacing, vectors.columns);
  Matrix<float> earlier(trained.rows(), vectors.columns);
  std::size_t seen = 0;
  for (std::size_t node = 0; node < sources_.size(); ++node) {
    if (sources_[node] == kNoNode || ++seen % spacing != 0) continue;
    const std::size_t row = seen / spacing - 1;
    backend_.copy(
        {trained.row(row).data(), vectors.row(node).data(), trained.row(row).size_bytes()});
    write_unit_row(init_->vectors.row(sources_[node]), earlier.row(row));
  }
  return closest_rotation(trained, earlier);
}

void WarmRows::pull_towards_earlier(MatrixView<float> vectors) const {
  constexpr double kAllowedTangent = 0.25;  // Of the mean angle, whose cosine is then 0.97.
  std::vector<float> earlier(vectors.columns);
  double cosine = 0;
  edit_known_rows(vectors, [&](std::span<float> row, NodeId source) {
    write_unit_row(init_->vectors.row(source), earlier);
    cosine += std::inner_product(row.begin(), row.end(), earlier.begin(), 0.0) /
              static_cast<double>(known_);
  });
  const double sine = std::sqrt(std::max(0., 1 - cosine * cosine));
  const auto weight = static_cast<float>(std::min(1., sine / kAllowedTangent - cosine));
  if (weight <= 0) return;
  edit_known_rows(vectors, [&](std::span<float> row, NodeId source) {
    write_unit_row(init_->vectors.row(source), earlier);
    for (std::size_t i = 0; i < row.size(); ++i) row[i] += weight * earlier[i];
    write_unit_row(row, row);
  });
}

void WarmRows::align(MatrixView<float> vectors, const Settings& settings) const {
  if (init_ == nullptr) return;
  const kernels::NamedPhase phase(backend_, "align the vectors");
  rotate_rows(backend_, rotation_onto_earlier(vectors), vectors);
  // On pairs the known rows hardly move, so they come out as their vectors smoothed a second time.
  if (!settings.on_tiles() && !has_tables() && !freeze_) pull_towards_earlier(vectors);
}

void WarmRows::restore_frozen(MatrixView<float> vectors) const {
  if (!freeze_) return;
  edit_known_rows(vectors, [&](std::span<float> row, NodeId source) {
    write_unit_row(init_->vectors.row(source), row);
  });
}

}  // namespace advgpu
