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
#include "advgpu/prepared_graph.hpp"
#include "advgpu/tables.hpp"
#include "advgpu/warm_start.hpp"

namespace advgpu {

class Workers;

struct EpochReport {
  float loss = 0;  ///< The mean loss for a positive pair, measured on a sample of the epoch.
  float adversarial_loss = 0;  ///< The same on perturbed rows; 0 in an epoch with no adversary.
  /// The mean norm of the target rows at the epoch's end, over the nodes that have an edge.
  float mean_norm = 0;
  float radius = 0;  ///< The perturbation's size in this epoch.

  bool operator==(const EpochReport&) const = default;
};

struct Progress {
  const SkipGramOptions& options;  ///< The options, with all defaults filled in.
  const std::vector<EpochReport>& history;
  /// The share of all the work that is done. On a GPU, it includes work that is only queued.
  double fraction = 0;
  std::size_t warm_nodes = 0;  ///< The number of nodes that TrainControl::init has a row for.
  /// The number of nodes in TrainControl::init that the graph no longer has.
  std::size_t dropped_nodes = 0;
  /// While iAdvT searches for each row's neighbours, this is the share of the search that is done.
  std::optional<double> search;
};

/// Everything about a run but its options: callbacks, outputs, saving and a warm start.
struct TrainControl {
  /// train() calls this on the caller's thread, once before training starts and then as it goes. If
  /// it returns false, train() saves the checkpoint, if there is one, and throws Cancelled.
  std::function<bool(const Progress&)> progress;
  /// An optional N × dim output, in host or device memory. If it is set, train() writes the vectors
  /// here, and Model::vectors stays empty.
  MatrixView<float> vectors;
  /// An optional N × dim output for the context table, exactly as it was trained.
  MatrixView<float> context_vectors;

  /// The path of the model file, if one is wanted. train() replaces the whole file from time to
  /// time, and at the end.
  std::filesystem::path checkpoint;
  /// The number of epochs between saves. With 0, train() saves at the end of an epoch if a minute
  /// has passed since the last save.
  std::uint32_t checkpoint_every = 0;
  /// Whether to continue from the checkpoint, if that file exists. The result has the same bytes as
  /// an unbroken run's. train() throws InputError if the file is from another graph or other
  /// options.
  bool resume = false;

  /// An earlier result to start from. Each node that it names starts from its row there, and the
  /// default number of epochs grows with the share of other nodes. A CsrView's nodes are named "0",
  /// "1" and so on.
  const WarmStart* init = nullptr;
  /// Whether the nodes that `init` names keep their vectors, so that only the others get new ones.
  bool freeze = false;
  /// Whether to return the context table in Model::context_vectors.
  bool return_contexts = false;
  /// train() calls this on the caller's thread if a save fails before the end. Training goes on,
  /// and later saves try again. If the final save fails, train() throws CheckpointError instead.
  std::function<void(const OutputError&)> save_failed;

  /// With this, the run is sharded: every worker calls train() with the same graph and options, and
  /// gets back its own rows. advgpu/workers.hpp has an example. Only training on tiles can be
  /// sharded, and not with `init` or the two output views.
  Workers* workers = nullptr;
};

struct Model {
  Matrix<float> vectors;  ///< N × dim. The row of a node with no edge is zeros.
  /// The options, with all defaults filled in. Training with them again gives the same bytes.
  SkipGramOptions options;
  std::vector<EpochReport> history;
  /// The N × dim context table, if TrainControl::return_contexts was set.
  Matrix<float> context_vectors;
  std::size_t warm_nodes = 0;  ///< These two counts are the same as in Progress.
  std::size_t dropped_nodes = 0;
  /// In a sharded run, the two matrices have only this worker's rows, which begin at this node.
  std::size_t first_node = 0;
};

/// Training finished, but its last checkpoint could not be written. The result is not lost: this
/// holds what train() would have returned, and the control's output views have been filled.
template <typename TrainedModel>
class CheckpointError : public OutputError {
 public:
  CheckpointError(const OutputError& cause, TrainedModel model)
      : OutputError(cause), model_(std::make_shared<TrainedModel>(std::move(model))) {}

  /// Returns the finished model. The caller may move from it.
  TrainedModel& model() const { return *model_; }

 private:
  std::shared_ptr<TrainedModel> model_;  // An exception must be copyable, and a model is not.
};

/// Trains a skip-gram model, and returns a vector for each node. Waits.
///
/// The same graph and options give the same bytes on the same kind of processor, at any thread
/// count. GPUs are of the same kind only within a generation, because their tensor cores sum in
/// different orders.
///
/// Throws TrainingError if training diverges or collapses, and CheckpointError<Model> if the final
/// save fails. A job that cannot fit throws OutOfMemory before it starts.
///
///     advgpu::Context context;
///     auto graph = advgpu::read_graph("edges.tsv");
///     auto model = advgpu::train(context, graph, advgpu::SkipGramOptions{.dim = 64});
///     std::span<const float> first_vector = model.vectors.row(0);
ADVGPU_API Model train(Context& context, const Graph& graph, const SkipGramOptions& options = {},
                       const TrainControl& control = {});

/// Trains on CSR arrays of your own, after checking that they follow CsrView's rules. A graph in
/// GPU memory is checked and used there, without a copy to the host unless the CPU takes over.
ADVGPU_API Model train(Context& context, const CsrView& graph, const SkipGramOptions& options = {},
                       const TrainControl& control = {});

/// Trains on a graph that is in the context's memory already, so that several runs share its copy
/// and its sampling tables. The result has the same bytes as for the graph itself.
ADVGPU_API Model train(Context& context, const PreparedGraph& graph,
                       const SkipGramOptions& options = {}, const TrainControl& control = {});

/// Writes what train() starts from, for a loop of your own: the spectral start or the random one,
/// as the options say. Returns the options with all defaults filled in. Waits.
///
///   tables   out  N × dim each  First-order LINE writes the same rows to both.
///   squares  out  N × 1 each    Optional: Adagrad's sums, for a run on tiles.
///
///     auto chosen = advgpu::start_tables(context, prepared, {.dim = 64}, tables, squares);
ADVGPU_API SkipGramOptions start_tables(Context& context, const PreparedGraph& graph,
                                        const SkipGramOptions& options, Tables<float> tables,
                                        Tables<float> squares = {});

}  // namespace advgpu
