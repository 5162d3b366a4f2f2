#include "host/src/train/warm_rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/src/io/name_index.hpp"
#include "host/src/model/archive.hpp"
#include "host/src/ops/staged.hpp"

namespace advgpu {
namespace {

/// An optimiser's first steps would undo a trained row, so it starts as if it had seen these.
constexpr float kSettledSquares = 20;
/// Both optimisers divide their step by the root of this.
constexpr float kFrozenSquares = std::numeric_limits<float>::infinity();

double length_of(std::span<const float> row) {
  return std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
}

void require_usable_start(const WarmStart& init, std::uint32_t dim) {
  if (init.vectors.columns() != dim) {
    throw OptionError(fmt::format("the vectors to start from have {} dimensions, but dim is {}",
                                  init.vectors.columns(), dim));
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
    if (freeze_) throw OptionError("freeze has no effect without init");
    return;
  }
  require_usable_start(*init_, dim);
  const NameIndex earlier(init_->names);
  sources_.resize(names.size());
  std::vector<bool> found(init_->names.size());
  for (std::size_t node = 0; node < names.size(); ++node) {
    const NodeId source = earlier.find(names[node]);
    if (source != kNoNode) found[source] = true;
    // A node that had no edge has a row of zeros, which is no start.
    const bool known = source != kNoNode && length_of(init_->vectors.row(source)) > 0;
    sources_[node] = known ? source : kNoNode;
  }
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

void WarmRows::start(const StateList& state, bool raw) const {
  if (init_ == nullptr) return;
  // Another program's vectors may have any scale. Only frozen raw ones must keep it.
  const double mean_length = length_of(init_->vectors.values()) / std::sqrt(init_->names.size());
  const float scale = has_tables() || (freeze_ && raw) ? 1 : static_cast<float>(1 / mean_length);
  const auto fill_known_rows = [&](const std::string& name, float value) {
    edit_known_rows(state.floats(name), [&](std::span<float> row, NodeId /*source*/) {
      std::ranges::fill(row, value);
    });
  };
  const auto take = [&](const std::string& side, const Matrix<float>& earlier) {
    edit_known_rows(state.floats(side), [&](std::span<float> row, NodeId source) {
      std::ranges::transform(earlier.row(source), row.begin(), [&](float x) { return scale * x; });
    });

    fill_known_rows(side + "_squares", freeze_ ? kFrozenSquares : kSettledSquares);
  };
  take("target", has_tables() ? init_->targets : init_->vectors);
  // Contexts of zero pull on no target until they have learnt from it. Any guess drags them away.
  has_tables() ? take("context", init_->contexts) : fill_known_rows("context", 0);
}

void WarmRows::restore_frozen(MatrixView<float> vectors) const {
  if (!freeze_) return;
  edit_known_rows(vectors, [&](std::span<float> row, NodeId source) {
    const std::span<const float> earlier = init_->vectors.row(source);
    const double length = length_of(earlier);
    // A row that is already of length 1 keeps its bytes.
    const double divisor = std::abs(length - 1) < 1e-5 ? 1 : length;
    std::ranges::transform(earlier, row.begin(),
                           [&](float value) { return static_cast<float>(value / divisor); });
  });
}

}  // namespace advgpu
