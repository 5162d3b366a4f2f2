// Every model from its graph to its vectors, with the defaults. bench/suite/front_ends.py does the
// same through the command and Python.
#include <cmath>

#include "advgpu/autoencoder.hpp"
#include "bench/kernels/inputs.hpp"

namespace advgpu::bench {
namespace {

/// Neighbours must lie nearer, by cosine, than nodes picked without regard to the edges.
void check_vectors(const Graph& graph, const Matrix<float>& vectors) {
  const auto cosine = [&](NodeId a, NodeId b) {
    return dot_product(vectors.row(a), vectors.row(b)) /
           std::sqrt(dot_product(vectors.row(a), vectors.row(a)) *
                         dot_product(vectors.row(b), vectors.row(b)) +
                     1e-30);
  };
  double lead = 0;
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    const auto stranger = static_cast<NodeId>((node * 2654435761ULL + 1) % graph.node_count());
    if (graph.neighbors(node).empty()) continue;
    lead += cosine(node, graph.neighbors(node)[0]) - cosine(node, stranger);
  }
  check_result(lead > 0.01 * static_cast<double>(graph.node_count()),
               "neighbours are no nearer than strangers");
}

template <typename Options>
void time_model(Run& run, const Options& options) {
  const Graph& graph = std::is_same_v<Options, AutoencoderOptions>
                           ? large_undirected_graph(run.device())
                           : large_graph(run.device());
  const double start = seconds_now();
  const auto model = train(run.context(), graph, options);
  const double seconds = seconds_now() - start;
  check_vectors(graph, model.vectors);
  run.report({static_cast<double>(graph.node_count()), "nodes"}, seconds);
}

const Benchmarks kModels([](const Suite& suite) {
  // Whole runs on the large graph would take hours on a CPU.
  if (setting("GRAPH").empty()) return;
  for (std::size_t i = 0; i < kMethodNames.size(); ++i) {
    SkipGramOptions options{.model = static_cast<Method>(i)};
    if (options.model == Method::node2vec) {
      options.p = 0.5F;
      options.q = 2;
    }
    suite.add("library", std::string(kMethodNames[i]), [=](Run& run) { time_model(run, options); });
  }
  for (std::size_t i = 0; i < kAutoencoderNames.size(); ++i) {
    suite.add("library", std::string(kAutoencoderNames[i]), [=](Run& run) {
      time_model(run, AutoencoderOptions{.model = static_cast<Autoencoder>(i)});
    });
  }
});

}  // namespace
}  // namespace advgpu::bench
