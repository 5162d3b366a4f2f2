// Gives each input to a reader, which must return or throw InputError. A graph that it returns must
// come back the same from write_edges. The input's last byte also chooses the reader and options.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <vector>

#include "advgpu/errors.hpp"
#include "advgpu/features.hpp"
#include "advgpu/labels.hpp"
#include "advgpu/read_graph.hpp"
#include "advgpu/vector_files.hpp"
#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

void check_round_trip(const Graph& graph, const std::filesystem::path& path) noexcept {
  std::vector<Edge> edges;
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    const std::string_view name = graph.names()[node];
    if (name.empty() || name.find('\0') != name.npos) return;  // Only archives hold these.
    for (const NodeId other : graph.neighbors(node)) edges.push_back({node, other});
  }
  OutputFile file(path);
  write_edges(file, graph.names(), edges, graph.weights());
  file.commit();
  if (read_pairs(path, graph.names()) != edges) std::abort();
  const Graph again = read_graph(path, {.directed = graph.directed()});
  if (again.edge_count() != graph.edge_count() || again.weighted() != graph.weighted()) {
    std::abort();
  }
}

void fuzz(std::string_view bytes, unsigned choice) {
  static const Scratch scratch;
  static const auto names_file = scratch.write("f.names.txt", "a\nb\nc\n");
  const Names names = Names::numbered(4);
  const char* const endings[] = {"f.txt", "f.bin", "f.adjlist", "f.mtx"};
  const auto path = scratch.write(endings[choice / 8 % 4], bytes);
  ReadOptions options{.directed = (choice & 32) != 0, .unweighted = (choice & 64) != 0};
  if ((choice & 128) != 0) options.table.header = options.directed;
  if (choice % 8 == 1 || choice % 16 == 3) options.bipartite = true;
  if (choice % 8 == 4) options.weight_column = "3";
  if (choice % 8 == 3) options.format = GraphFormat::matrix;
  switch (choice % 8) {
    case 2:
      read_features(path, Graph(names, std::vector<Edge>{{0, 1}}), {.table = options.table});
      break;
    case 5:
      read_labels(path, names,
                  {.label_column = options.unweighted ? "2" : "", .table = options.table});
      break;
    case 6:
      read_pairs(path, names, options.table);
      break;
    case 7:
      read_vectors(path, options.table);
      break;
    default:
      if (const Graph graph = read_graph(path, options); graph.node_count() < 1000) {
        check_round_trip(graph, scratch / "again");
      }
  }
}

}  // namespace
}  // namespace advgpu::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    advgpu::test::fuzz({reinterpret_cast<const char*>(data), size}, size == 0 ? 0 : data[size - 1]);
  } catch (const advgpu::InputError&) {
    return 0;
  }
  return 0;
}
