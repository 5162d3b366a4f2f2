// What runs on the host whatever the device: graphs, files and evaluation.
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "advgpu/evaluate.hpp"
#include "advgpu/split.hpp"
#include "advgpu/train.hpp"
#include "advgpu/vector_files.hpp"
#include "bench/kernels/epochs.hpp"

namespace advgpu::bench {
namespace {

struct ScratchFolder {
  ScratchFolder() { std::filesystem::create_directory(path); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("advgpu-bench-" + std::to_string(getpid()));
};

/// Vectors worth scoring: a short run on ten communities.
struct Embedded {
  PlantedGraph planted = generate_planted({.nodes = sweep_nodes(Device::cpu), .communities = 10});
  Labels labels{.class_names = Names::numbered(10)};
  Matrix<float> vectors;

  Embedded() {
    for (const std::uint32_t community : planted.community) labels.classes.push_back({community});
    Context context({.device = Device::cpu});
    vectors = train(context, planted.graph, {.epochs = 2}).vectors;
  }

  Cost cost() const {
    return {static_cast<double>(vectors.rows()), "nodes",
            static_cast<double>(vectors.values().size_bytes())};
  }

  static const Embedded& once() {
    static const Embedded made;
    return made;
  }
};

Cost graph_cost(const Graph& graph) {
  return {static_cast<double>(graph.edge_count()), "edges",
          static_cast<double>(graph.neighbors().size_bytes())};
}

void time_generation(Run& run) {
  const RmatOptions options = power_law(large_nodes(Device::cpu));
  const Graph graph = generate_rmat(options);
  check_result(graph.edge_count() == options.edges, "the graph has other edges than asked");
  run.time(graph_cost(graph), [&] { generate_rmat(options); });
}

void time_graph_reading(Run& run) {
  const Graph& graph = large_graph(Device::cpu);
  const ScratchFolder folder;
  std::vector<Edge> edges;
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    for (const NodeId other : graph.neighbors(node)) {
      if (graph.directed() || node < other) edges.push_back({node, other});
    }
  }
  OutputFile file(folder.path / "edges.tsv");
  write_edges(file, graph.names(), edges);
  file.commit();
  const auto read = [&] {
    return read_graph(folder.path / "edges.tsv", {.directed = graph.directed()});
  };
  check_result(read().edge_count() == graph.edge_count(), "the graph read back differs");
  run.time({static_cast<double>(edges.size()), "edges",
            static_cast<double>(std::filesystem::file_size(folder.path / "edges.tsv"))},
           read);
}

void time_split(Run& run) {
  const Graph& graph = large_undirected_graph(Device::cpu);
  const Split split = split_edges(graph);
  check_result(split.train.edge_count() + split.test.edges.size() == graph.edge_count(),
               "the parts do not add up");
  run.time(graph_cost(graph), [&] { split_edges(graph); });
}

/// Writing includes the wait for the disk.
void time_vector_file(Run& run, const std::string& ending, bool reading) {
  const Embedded& in = Embedded::once();
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path / ("vectors." + ending);
  const auto write = [&] { VectorWriter(path, in.planted.graph.names()).write(in.vectors.view()); };
  write();
  const NamedVectors back = read_vectors(path);
  check_result(std::ranges::equal(back.vectors.values(), in.vectors.values()),
               "the vectors read back differ");
  Cost cost = in.cost();
  cost.bytes = static_cast<double>(std::filesystem::file_size(path));
  reading ? run.time(cost, [&] { read_vectors(path); }) : run.time(cost, write);
}

/// `score` returns a percentage, for which chance is at most 50.
void time_score(Run& run, const std::function<double(const Embedded&)>& score) {
  const Embedded& in = Embedded::once();
  const double found = score(in);
  check_result(found > 60, "the score is near chance");
  run.time(in.cost(), [&] { score(in); });
  run.note("score", found);
}

void time_link_score(Run& run, bool fitted) {
  const Split split = split_edges(Embedded::once().planted.graph, {.valid = 0.1});
  LinkOptions options;
  if (fitted) options.fit = {split.valid.edges, split.valid.non_edges};
  time_score(run, [&](const Embedded& in) {
    return evaluate_links(in.vectors.view(), {split.test.edges, split.test.non_edges}, options).auc;
  });
}

const Benchmarks kHost([](const Suite& suite) {
  if (suite.device != Device::cpu) return;
  suite.add("generate_rmat", time_generation);
  suite.add("read_graph", time_graph_reading);
  suite.add("split_edges", time_split);
  for (const char* ending : {"txt", "bin", "csv", "npy", "npz"}) {
    suite.add("write_vectors", ending, [=](Run& run) { time_vector_file(run, ending, false); });
    suite.add("read_vectors", ending, [=](Run& run) { time_vector_file(run, ending, true); });
  }
  suite.add("evaluate_classes", [](Run& run) {
    time_score(run, [](const Embedded& in) {
      return evaluate_classes(in.vectors.view(), in.labels)[0].micro_f1.mean;
    });
  });
  suite.add("evaluate_clusters", [](Run& run) {
    time_score(run, [](const Embedded& in) {
      return evaluate_clusters(in.vectors.view(), in.labels).accuracy;
    });
  });
  suite.add("evaluate_links", "dot", [](Run& run) { time_link_score(run, false); });
  suite.add("evaluate_links", "svm", [](Run& run) { time_link_score(run, true); });
});

}  // namespace
}  // namespace advgpu::bench
