// Embeds the graph in edges.tsv, and writes vectors.txt.
#include <advgpu/read_graph.hpp>
#include <advgpu/train.hpp>
#include <advgpu/vector_files.hpp>
#include <iostream>

int main() try {
  advgpu::Context context;  // The GPU if there is one.
  const auto graph = advgpu::read_graph("edges.tsv");
  advgpu::VectorWriter writer("vectors.txt", graph.names());
  const auto model = advgpu::train(context, graph, advgpu::SkipGramOptions{.dim = 64});
  writer.write(model.vectors.view());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
