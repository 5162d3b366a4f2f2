#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "advgpu/context.hpp"
#include "advgpu/csr_view.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/options.hpp"
#include "advgpu/warm_start.hpp"

namespace advgpu {

struct EpochReport {
  float loss = 0;              ///< For each positive pair, on a sample of the epoch.
  float adversarial_loss = 0;  ///< 0 in a clean epoch.
  float mean_norm = 0;         ///< Of the connected nodes' target rows, at the epoch's end.
  float radius = 0;            ///< The perturbation's size in this epoch.

  bool operator==(const EpochReport&) const = default;
};

struct Progress {
  const SkipGramOptions& options;  ///< Resolved.
  const std::vector<EpochReport>& history;
  double fraction = 0;         ///< Of all the work. On a GPU, it counts work that is queued.
  std::size_t warm_nodes = 0;  ///< Those that TrainControl::init has a row for.
  /// The nodes of TrainControl::init that the graph no longer has.
  std::size_t dropped_nodes = 0;
  /// While iAdvT searches for each row's neighbours, the share of that search that is done.
  std::optional<double> search;
};

struct TrainControl {
  /// Called on the caller's thread, first before any training. If it returns false, train() saves
  /// the checkpoint, if there is one, and throws Cancelled.
  std::function<bool(const Progress&)> progress;
  /// If set, it gets the vectors, in host or device memory, and Model::vectors stays empty.
  MatrixView<float> vectors;
  /// If set, it gets the context table, as trained.
  MatrixView<float> context_vectors;

  /// If set, the model file. It is replaced whole at the end, and along the way.
  std::filesystem::path checkpoint;
  /// Epochs between saves. With 0, an epoch's end saves if the last save is a minute old.
  std::uint32_t checkpoint_every = 0;
  /// Goes on from the checkpoint, if that file exists, to the bytes of an unbroken run. Throws
  /// InputError if it is from another graph or other options.
  bool resume = false;

  /// If set, nodes start from its rows of the same name, and the default epochs are fewer. A
  /// CsrView's nodes are named "0", "1" and so on.
  const WarmStart* init = nullptr;
  /// Those nodes keep their vectors, and only the others get new ones.
  bool freeze = false;
  /// Fills Model::context_vectors.
  bool return_contexts = false;
  /// Called on the caller's thread if a save along the way fails. Training goes on, and later
  /// saves try again. If the last one fails, train() throws CheckpointError.
  std::function<void(const OutputError&)> save_failed;
};

struct Model {
  Matrix<float> vectors;    ///< A row for each node; zeros for one with no edge.
  SkipGramOptions options;  ///< Resolved: training with them again gives the same bytes.
  std::vector<EpochReport> history;
  Matrix<float> context_vectors;  ///< As trained, if they were asked for.
  std::size_t warm_nodes = 0;     ///< These two are as in Progress.
  std::size_t dropped_nodes = 0;
};

/// Training finished, but its last checkpoint could not be written. The result is not lost: this
/// holds what train() would have returned, and the control's output views have been filled.
template <typename TrainedModel>
class CheckpointError : public OutputError {
 public:
  CheckpointError(const OutputError& cause, TrainedModel model)
      : OutputError(cause), model_(std::make_shared<TrainedModel>(std::move(model))) {}

  /// The caller may move from it.
  TrainedModel& model() const { return *model_; }

 private:
  std::shared_ptr<TrainedModel> model_;  // An exception must be copyable, and a model is not.
};

/// Waits. The same graph and options give the same bytes on the same kind of processor, at any
/// thread count. For a GPU that means one generation, since tensor cores sum differently.
/// Throws TrainingError if training diverges or collapses, OutOfMemory at once if it
/// cannot fit, and CheckpointError<Model> if the last save fails.
ADVGPU_API Model train(Context& context, const Graph& graph, const SkipGramOptions& options = {},
                       const TrainControl& control = {});

/// Checks the view once, where it lies. A graph on the GPU never leaves it.
ADVGPU_API Model train(Context& context, const CsrView& graph, const SkipGramOptions& options = {},
                       const TrainControl& control = {});

}  // namespace advgpu
