// Walks and nearest neighbours, and the arrays on a GPU that they give and take.
#include "advgpu/neighbors.hpp"
#include "advgpu/walks.hpp"
#include "context_lease.hpp"
#include "device_graph.hpp"
#include "keywords.hpp"
#include "monitor.hpp"
#include "output.hpp"

namespace advgpu::python {
namespace {

template <typename T>
MatrixView<T> some_rows(MatrixView<T> view, std::size_t first, std::size_t count) {
  return {view.data + first * view.stride, count, view.columns, view.stride, view.memory};
}

nb::object take_walks(nb::handle source, const std::optional<List<NodeId>>& starts,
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

  const GraphArgument graph(source, place);
  const ContextLease context(place);
  const std::size_t total = (starts ? starts->size() : graph.node_count()) * walks_per_node;
  const Output<NodeId> walks(total, length, result_gpu(*context, place, keep_on_device));
  Monitor monitor;
  monitor.run([&] {
    const PreparedGraph prepared = graph.prepare(*context);
    std::vector<NodeId> from;
    monitor.in_pieces(total, kPieceVisits / length, [&](std::size_t first, std::size_t count) {
      from.resize(starts ? count : 0);
      for (std::size_t i = 0; i < from.size(); ++i)
        from[i] = (*starts)((first + i) % starts->size());
      options.first_walk = first;
      random_walks(
          *context, options, prepared, some_rows(walks.view(), first, count),
          starts ? MatrixView<const NodeId>{from.data(), count, 1} : MatrixView<const NodeId>{});
    });
  });
  return walks.to_python();
}

/// Holds an array, since DLPack gives Python no way to its shape, and a capsule opens only once.
struct Vectors {
  explicit Vectors(nb::handle array) {
    if (nb::try_cast(array, rows, false)) return;
    throw InputError("vectors on a GPU must be a float32 matrix with no gaps between its rows");
  }

  nb::ndarray<const float, nb::ndim<2>, nb::c_contig> rows;
};

Memory memory_of(int device_type) {
  if (device_type == nb::device::cuda::value) return Memory::device;
  if (device_type == nb::device::cpu::value) return Memory::host;
  throw InputError("the array lies neither in host memory nor on a CUDA device");
}

/// A NumPy copy of a DLPack array, or of one of its rows.
nb::object array_to_host(nb::handle capsule, std::optional<std::size_t> row) {
  nb::ndarray<nb::ro, nb::c_contig> array;
  if (!nb::try_cast(capsule, array, false)) {
    throw InputError("an array on a GPU must have no gaps between its rows");
  }
  std::vector<std::size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  std::span from(static_cast<const std::byte*>(array.data()), array.nbytes());
  if (row) {
    if (shape.empty() || *row >= shape[0]) throw InputError("the array has no such row");
    const std::size_t row_bytes = from.size() / shape[0];
    from = from.subspan(*row * row_bytes, row_bytes);
    shape.erase(shape.begin());
  }
  std::vector<std::byte> copy(from.size());
  const Memory memory = memory_of(array.device_type());
  without_gil([&] { copy_to_host(copy.data(), from, memory, array.device_id()); });
  void* const data = copy.data();
  return nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), keep(std::move(copy)), nullptr,
                                array.dtype())
      .cast();
}

/// 1 or 0 for each row. A node without edges has zeros, which say nothing about what is near it.
std::vector<float> mark_nonzero_rows(MatrixView<const float> vectors, int device) {
  constexpr std::size_t kPieceRows = 4096;
  std::vector<float> marks(vectors.rows);
  std::vector<float> piece;
  for (std::size_t first = 0; first < vectors.rows; first += kPieceRows) {
    const std::size_t count = std::min(kPieceRows, vectors.rows - first);
    piece.resize(count * vectors.columns);
    const std::span from(some_rows(vectors, first, count).data, piece.size());
    copy_to_host(piece.data(), std::as_bytes(from), vectors.memory, device);
    for (std::size_t row = 0; row < count; ++row) {
      const auto values = std::span(piece).subspan(row * vectors.columns, vectors.columns);
      marks[first + row] = std::ranges::any_of(values, [](float x) { return x != 0; }) ? 1 : 0;
    }
  }
  return marks;
}

MatrixView<const float> view_where_it_lies(const Vectors& held) {
  const auto& rows = held.rows;
  return {rows.data(), rows.shape(0), rows.shape(1), rows.shape(1), memory_of(rows.device_type())};
}

/// The queries are rows of `outside`, unless that is null.
nb::tuple search(const Vectors& held, const Vectors* outside, const List<NodeId>& queries,
                 const std::optional<List<NodeId>>& among, const nb::dict& given,
                 nb::object progress) {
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
  NeighborInput input{view_where_it_lies(held), options.metric};
  if (outside != nullptr) input.query_vectors = view_where_it_lies(*outside);
  std::optional<int> holder;
  for (const Vectors* table : {&held, outside}) {
    if (table == nullptr || view_where_it_lies(*table).memory == Memory::host) continue;
    if (holder && holder != table->rows.device_id()) {
      throw InputError("the queries and the vectors lie on different GPUs");
    }
    holder = place.device_index = table->rows.device_id();
    place.stream = nullptr;  // The package had the producer make its data ready for this stream.
  }

  const ContextLease context(place);
  const std::optional<int> gpu = result_gpu(*context, place, keep_on_device);
  const Output<NodeId> nodes(queries.size(), options.k, gpu);
  const Output<float> distances(queries.size(), options.k, gpu);
  Monitor monitor(std::move(progress));
  input.progress = [&](double fraction) { return monitor.report(fraction); };
  monitor.run([&] {
    std::vector<float> eligible = mark_nonzero_rows(input.vectors, place.device_index);
    const std::vector<float> can_ask =
        input.query_vectors ? mark_nonzero_rows(*input.query_vectors, place.device_index)
                            : eligible;
    if (among) {
      const std::vector<float> nonzero =
          std::exchange(eligible, std::vector<float>(eligible.size()));
      for (const NodeId row : span_of(*among)) eligible.at(row) = nonzero.at(row);
    }
    input.eligible = MatrixView<const float>{eligible.data(), eligible.size(), 1};
    std::vector<NodeId> asked(queries.data(), queries.data() + queries.size());
    std::ranges::replace_if(asked, [&](NodeId node) { return can_ask.at(node) == 0; }, kNoNode);
    input.queries = MatrixView<const NodeId>{asked.data(), asked.size(), 1};
    find_neighbors(*context, input, nodes.view(), distances.view());
  });
  return nb::make_tuple(nodes.to_python(), distances.to_python());
}

}  // namespace

void bind_queries(nb::module_& module) {
  module.def("walks", &take_walks, nb::arg("graph"), nb::arg("starts").none(), nb::arg("options"));
  nb::class_<Vectors>(module, "Vectors")
      .def(nb::init<nb::handle>())
      .def("__len__", [](const Vectors& self) { return self.rows.shape(0); });
  module.def("neighbors", &search, nb::arg("vectors"), nb::arg("outside").none(), nb::arg("rows"),
             nb::arg("among").none(), nb::arg("options"), nb::arg("progress").none());
  module.def("to_host", &array_to_host, nb::arg("capsule"), nb::arg("row").none());
}

}  // namespace advgpu::python
