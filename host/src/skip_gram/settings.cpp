// The rules behind the defaults. docs/methods.md states them for users.
#include "host/src/skip_gram/settings.hpp"

#include <algorithm>
#include <cmath>

#include "host/src/checks.hpp"
#include "host/src/plans/round_state.hpp"
#include "kernels/tiles.hpp"

namespace advgpu {
namespace {

constexpr float kDefaultSmoothing = 0.8F;

/// How many times longer walks would be without dead ends, from a sample of the first epoch's.
double dead_end_shortfall(ResidentGraph& graph, const Settings& settings) {
  if (!graph.forward().directed || settings.samples_edges()) return 1;
  constexpr std::uint32_t kSampledSteps = 1 << 20;
  const ResidentRoundState round_state(graph.arena());
  kernels::WalkJob job =
      graph.epoch_walk_job(settings.law, settings.resolved.seed, round_state.get());
  job.count = std::min(graph.nodes(), kSampledSteps / settings.length);
  const kernels::Buffer<NodeId> walks(graph.arena(), job.count * settings.length);
  if (!graph.arena().allocates()) return 1;
  job.out = {walks.data(), settings.length};
  graph.backend().samples().walk(job);
  const std::vector<NodeId> nodes = walks.to_host();
  const auto visits = static_cast<double>(nodes.size() - std::ranges::count(nodes, kNoNode));
  // An isolated node's walk is short too, but more epochs would not help it.
  const double connected =
      static_cast<double>(job.count) * graph.degrees().connected / graph.nodes();
  const double connected_visits = visits - (static_cast<double>(job.count) - connected);
  return settings.length / std::clamp<double>(connected_visits / connected, 1, settings.length);
}

struct Recipe {
  double epochs = 0;
  double clean_epochs = 0;
  double window = 0;
  double batch = 0;
  double rate = 0;
  double radius = 0;
  std::optional<float> epsilon;
};

struct GraphTraits {
  double nodes = 0;       ///< The number of nodes that have an edge.
  double neighbors = 0;   ///< Their mean number of neighbours, in and out.
  bool retraces = false;  ///< Whether a walk can always step back, as on an undirected graph.
};

// On the sparsest graphs a walk mostly retraces its steps, so it needs a wider window.
double window_for(GraphTraits graph) {
  return std::clamp(std::round(std::max(18 / std::sqrt(graph.neighbors),
                                        graph.retraces ? 40 / graph.neighbors : 0)),
                    3., 14.);
}

double tile_radius_for(GraphTraits graph) {
  const double root = std::sqrt(graph.neighbors);
  const double radius = std::max(0.5 / root, 0.22 / std::sqrt(root));
  return graph.retraces ? radius : std::min(radius, 0.32 / std::sqrt(root));
}

Recipe tile_recipe(const SkipGramOptions& options, GraphTraits graph) {
  // Small steps keep a CPU's gradients in its cache, until the graph is large enough to fill a GPU.
  const double batch = std::max(std::min(graph.nodes / 16, 128.), graph.nodes / 256);
  // A dense graph's structure shows slowly. A higher rate makes up for most of that, at no cost.
  const double density = std::clamp((graph.neighbors - 12) / 13, 0., 1.);
  return {.epochs = std::round(10 + 3 * density),
          .clean_epochs = 1,
          .window = window_for(graph),
          .batch = std::clamp(batch, 1., options.dim <= 512 ? 4096. : 2048.),
          .rate = (0.1 + 0.15 * density) * std::sqrt(128. / options.dim),
          .radius = std::min<double>(kLargestDefaultRadius, tile_radius_for(graph))};
}

Recipe paper_recipe(const SkipGramOptions& options) {
  const bool interpretable = options.adversary == Adversary::iadvt;
  return {.epochs = interpretable ? 30. : 12.,
          .clean_epochs = interpretable ? 10. : 2.,
          .window = 5,
          .batch = 1024,
          .rate = 0.001,
          .epsilon = interpretable ? 5 : 0.5F};
}

Recipe pair_recipe(const SkipGramOptions& options, GraphTraits graph) {
  constexpr double kWorkspaceFloats = 1 << 27;
  const double fitting =
      kWorkspaceFloats / 4 / (1 + options.negatives.value_or(1)) / std::max(options.dim, 128U);
  const double radius = std::min(0.3, 0.5 * std::pow(graph.neighbors, -0.25));
  return {.epochs = samples_edges(options) ? 10. : 6.,
          .clean_epochs = 2,
          .window = std::min(5., window_for(graph)),
          // A row then takes about as many Adam steps an epoch as the paper's do on Cora.
          .batch = std::min(std::clamp(graph.nodes / 3, 32., 65536.), fitting),
          .rate = 0.004 * std::sqrt(128. / options.dim),
          // Most of a gradient lies outside iAdvT's five directions.
          .radius = options.adversary == Adversary::iadvt ? 3 * radius : radius};
}

void shorten_for_spectral_start(Recipe& recipe, const SkipGramOptions& options, GraphTraits graph) {
  const bool on_tiles = trains_on_tiles(options);
  // Narrow rows need more epochs, and a small graph can afford them.
  const double epochs = std::max((on_tiles ? 2 : 3) * std::sqrt(128. / std::min(options.dim, 128U)),
                                 3000 / graph.nodes);
  recipe.epochs = std::min(recipe.epochs, std::round(epochs));
  // On pairs, epsilon follows from the norms at the end of a clean epoch.
  recipe.clean_epochs = on_tiles ? 0 : 1;
  if (!on_tiles) recipe.rate /= 2;
}

template <typename T, typename U>
T decide(std::optional<T>& option, U otherwise) {
  if (!option) option = static_cast<T>(otherwise);
  return *option;
}

void resolve_adversary(Settings& settings, const Recipe& recipe, double stretch) {
  SkipGramOptions& resolved = settings.resolved;
  const double clean_epochs = std::round(recipe.clean_epochs * stretch);
  // Fewer epochs keep the recipe's proportions, and more clean ones keep its adversarial ones.
  settings.epochs =
      decide(resolved.epochs, std::round(recipe.epochs * stretch) - clean_epochs +
                                  (resolved.clean_epochs ? *resolved.clean_epochs : clean_epochs));
  const double share = std::ceil(settings.epochs * recipe.clean_epochs / recipe.epochs);
  settings.clean_epochs =
      decide(resolved.clean_epochs, std::min({clean_epochs, share, settings.epochs - 1.}));
  settings.lambda = decide(resolved.lambda, 1);
  settings.radius = settings.on_tiles() ? decide(resolved.radius, recipe.radius)
                                        : static_cast<float>(recipe.radius);
  if (!resolved.epsilon) resolved.epsilon = recipe.epsilon;
  if (!settings.on_tiles() && !resolved.epsilon && settings.clean_epochs == 0) {
    throw OptionError(
        fmt::format("{0} follows the rows' norm after the clean epochs, and there are none; set "
                    "{0}, or more {1}",
                    mention("epsilon"), mention("epochs")));
  }
}

GraphTraits traits_of(ResidentGraph& graph) {
  const double nodes = graph.degrees().connected;
  const bool directed = graph.forward().directed;
  return {nodes, static_cast<double>(graph.arcs()) * (directed ? 2 : 1) / nodes, !directed};
}

}  // namespace

Settings resolve(const SkipGramOptions& options, ResidentGraph& graph, double new_share) {
  if (options.plus && graph.forward().weights == nullptr) {
    throw OptionError(mention("plus") + " has no effect on an unweighted graph");
  }
  const GraphTraits traits = traits_of(graph);
  Settings settings{.resolved = options, .law = walk_law(options)};
  SkipGramOptions& resolved = settings.resolved;
  const bool paper = options.preset == Preset::paper;
  Recipe recipe = settings.on_tiles() ? tile_recipe(options, traits)
                  : paper             ? paper_recipe(options)
                                      : pair_recipe(options, traits);

  settings.mean_degree = static_cast<float>(traits.neighbors);
  // Few eigenvectors make a poor start, and a graph of few nodes has too few to choose from.
  const bool helps = !paper && options.dim >= 32 && traits.nodes > 2 * options.dim;
  if (decide(resolved.start, helps ? Start::spectral : Start::random) == Start::spectral) {
    settings.spectral_rounds =
        static_cast<std::uint32_t>(std::clamp(std::round(std::log2(traits.nodes)) - 3, 6., 15.));
    if (!paper) shorten_for_spectral_start(recipe, options, traits);
  }
  if (decide(resolved.model, options.p || options.q ? Method::node2vec : Method::deepwalk) ==
      Method::node2vec) {
    resolved.p = settings.law.p;
    resolved.q = settings.law.q;
  }
  if (!settings.samples_edges()) {
    settings.length = decide(resolved.length, kernels::kTileWalk);
    settings.window = decide(resolved.window, std::min(recipe.window, settings.length - 1.));
  }
  resolved.weights = weights_of(options);
  resolved.raw = options.raw || paper;
  resolved.smoothing =
      resolved.raw ? std::nullopt : std::optional(options.smoothing.value_or(kDefaultSmoothing));
  settings.negatives = decide(resolved.negatives, 1);
  settings.batch = decide(resolved.batch, recipe.batch);
  settings.rate = decide(resolved.rate, recipe.rate);
  const double stretch =
      dead_end_shortfall(graph, settings) * (paper ? 1 : std::min(1., 0.3 + new_share));
  if (options.adversary == Adversary::none) {
    settings.epochs = decide(resolved.epochs, std::round(recipe.epochs * stretch));
  } else {
    resolve_adversary(settings, recipe, stretch);
  }
  return settings;
}

}  // namespace advgpu
