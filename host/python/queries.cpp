// Walks and nearest neighbours. Both go in pieces, between which Ctrl-C can act.
#include "advgpu/neighbors.hpp"
#include "advgpu/walks.hpp"
#include "keywords.hpp"
#include "monitor.hpp"
#include "output.hpp"

namespace advgpu::python {
namespace {

template <typename T>
MatrixView<T> some_rows(MatrixView<T> view, std::size_t first, std::size_t count) {
  return {view.data + first * view.stride, count, view.columns, view.stride, view.memory};
}

nb::object take_walks(const Graph& graph, const std::optional<List<NodeId>>& starts,
                      const nb::dict& given) {
  constexpr std::size_t kPieceVisits = 1 << 24;
  WalkOptions options;
  ContextOptions place;
  std::uint32_t length = 0;
  std::uint32_t walks_per_node = 0;
  bool keep_on_device = false;
  Keywords(given)
      .take("length", length)
      .take("walks_per_node", walks_per_node)
      .take("p", options.law.p)
      .take("q", options.law.q)
      .take("plus", options.law.plus)
      .take("restart", options.law.restart)
      .take("seed", options.seed)
      .take("keep_on_device", keep_on_device)
      .device(place)
      .finish("walks");
  if (length < 1 || length > kMaxWalkLength) {
    throw OptionError("length must be from 1 to " + std::to_string(kMaxWalkLength));
  }
  if (walks_per_node < 1) throw OptionError("walks_per_node must be 1 or more");

  Context context(place);
  const std::size_t total = (starts ? starts->size() : graph.node_count()) * walks_per_node;
  const Output<NodeId> walks(total, length, result_gpu(context, place, keep_on_device));
  Monitor monitor;
  monitor.run([&] {
    const PreparedGraph prepared(context, graph);
    std::vector<NodeId> from;
    monitor.in_pieces(total, kPieceVisits / length, [&](std::size_t first, std::size_t count) {
      from.resize(starts ? count : 0);
      for (std::size_t i = 0; i < from.size(); ++i)
        from[i] = (*starts)((first + i) % starts->size());
      options.first_walk = first;
      random_walks(
          context, options, prepared, some_rows(walks.view(), first, count),
          starts ? MatrixView<const NodeId>{from.data(), count, 1} : MatrixView<const NodeId>{});
    });
  });
  return walks.to_python();
}

using AnyRows = nb::ndarray<const float, nb::ndim<2>, nb::c_contig>;

/// 1 or 0 for each row. A node without edges has zeros, which say nothing about what is near it.
std::vector<float> mark_nonzero_rows(MatrixView<const float> vectors) {
  constexpr std::size_t kPieceRows = 4096;
  std::vector<float> marks(vectors.rows);
  std::vector<float> piece;
  for (std::size_t first = 0; first < vectors.rows; first += kPieceRows) {
    const std::size_t count = std::min(kPieceRows, vectors.rows - first);
    piece.resize(count * vectors.columns);
    copy_to_host(piece, some_rows(vectors, first, count).data, vectors.memory);
    for (std::size_t row = 0; row < count; ++row) {
      const auto values = std::span(piece).subspan(row * vectors.columns, vectors.columns);
      marks[first + row] = std::ranges::any_of(values, [](float x) { return x != 0; }) ? 1 : 0;
    }
  }
  return marks;
}

nb::tuple search(const AnyRows& vectors, const List<NodeId>& queries, const nb::dict& given) {
  // Each piece reads the whole table once more, so it is large: a second's work on one core.
  constexpr std::size_t kPieceProducts = 1ULL << 35;
  constexpr std::size_t kLeastQueries = 1024;
  NeighborOptions options;
  ContextOptions place;
  bool keep_on_device = false;
  Keywords(given)
      .take("k", options.k)
      .choose<Metric>("metric", options.metric, kMetricWords)
      .take("keep_on_device", keep_on_device)
      .device(place)
      .finish("neighbors");
  if (options.k < 1 || options.k > kMaxNeighbors) {
    throw OptionError("k must be from 1 to " + std::to_string(kMaxNeighbors));
  }
  NeighborInput input{{vectors.data(), vectors.shape(0), vectors.shape(1)}, options.metric};
  if (vectors.device_type() == nb::device::cuda::value) {
    input.vectors.memory = Memory::device;
    place.device_index = vectors.device_id();
    // DLPack has the producer make its data ready for the default stream.
    place.stream = nullptr;
  } else if (vectors.device_type() != nb::device::cpu::value) {
    throw InputError("the vectors lie neither in host memory nor on a CUDA device");
  }

  Context context(place);
  const std::optional<int> gpu = result_gpu(context, place, keep_on_device);
  const Output<NodeId> nodes(queries.size(), options.k, gpu);
  const Output<float> distances(queries.size(), options.k, gpu);
  const std::size_t speed = context.memory() == Memory::device ? 1024 : context.threads();
  const std::size_t piece = speed * std::max(kLeastQueries, kPieceProducts / (vectors.size() + 1));
  Monitor monitor;
  monitor.run([&] {
    const std::vector<float> eligible = mark_nonzero_rows(input.vectors);
    input.eligible = MatrixView<const float>{eligible.data(), eligible.size(), 1};
    std::vector<NodeId> asked(queries.data(), queries.data() + queries.size());
    std::ranges::replace_if(asked, [&](NodeId node) { return eligible.at(node) == 0; }, kNoNode);
    monitor.in_pieces(queries.size(), piece, [&](std::size_t first, std::size_t count) {
      input.queries = MatrixView<const NodeId>{asked.data() + first, count, 1};
      find_neighbors(context, input, some_rows(nodes.view(), first, count),
                     some_rows(distances.view(), first, count));
    });
  });
  return nb::make_tuple(nodes.to_python(), distances.to_python());
}

}  // namespace

void bind_queries(nb::module_& module) {
  module.def("walks", &take_walks, nb::arg("graph"), nb::arg("starts").none(), nb::arg("options"));
  module.def("neighbors", &search);
  // DLPack gives Python no way to an array's shape.
  module.def("count_rows", [](const AnyRows& vectors) { return vectors.shape(0); });
}

}  // namespace advgpu::python
