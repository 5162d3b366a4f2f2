// Builds a graph from DLPack arrays, on the GPU that holds them.
#include "device_graph.hpp"

#include <nanobind/stl/unique_ptr.h>

namespace advgpu::python {
namespace {

/// Holds an array of any type and strides, since a capsule opens only once.
struct StridedArray {
  explicit StridedArray(nb::handle capsule) {
    if (!nb::try_cast(capsule, array, false)) throw InputError("this is not a DLPack array");
  }

  nb::ndarray<nb::ro> array;
};

/// The values along `axis` of a matrix's given line, or of a vector.
template <typename... Types>
void take_column(const nb::ndarray<nb::ro>& array, std::size_t axis, std::int64_t line,
                 EdgeColumn<Types...>& column) {
  const std::int64_t first = line == 0 ? 0 : line * array.stride(1 - axis);
  const auto take = [&]<typename T>(const T* data) {
    const bool fits =
        array.dtype() == nb::dtype<T>() && reinterpret_cast<std::uintptr_t>(data) % sizeof(T) == 0;
    if (fits) column.data = data + first;
    return fits;
  };
  if (!(take(static_cast<const Types*>(array.data())) || ...)) {
    throw InputError("the array's type cannot be read in place");
  }
  column.stride = array.stride(axis);
  column.memory = array.device_type() == nb::device::cpu::value ? Memory::host : Memory::device;
}

/// The edges run along `axis` of `ends`, whose other axis has the source and the target.
EdgeListView to_edge_list(const StridedArray& ends, std::size_t axis) {
  if (ends.array.ndim() != 2 || axis > 1 || ends.array.shape(1 - axis) != 2) {
    throw InputError("the array does not have two nodes for each edge");
  }
  EdgeListView list{ends.array.shape(axis)};
  take_column(ends.array, axis, 0, list.sources);
  take_column(ends.array, axis, 1, list.targets);
  return list;
}

/// The package had the producer make its data ready for the default stream.
ContextOptions place_of(const StridedArray& ends) {
  return {.device_index = ends.array.device_id(), .stream = nullptr};
}

std::unique_ptr<GpuGraph> build_on_gpu(std::size_t nodes, const StridedArray& ends,
                                       std::size_t axis, const StridedArray* weights,
                                       bool directed) {
  EdgeListView list = to_edge_list(ends, axis);
  if (weights != nullptr) {
    const auto& values = weights->array;
    if (values.ndim() - 1 > 1 || values.shape(0) != list.edges || values.size() != list.edges) {
      throw InputError("the weights do not have one value for each edge");
    }
    take_column(values, 0, 0, list.weights);
  }
  return without_gil(
      [&] { return std::make_unique<GpuGraph>(place_of(ends), nodes, list, directed); });
}

template <auto kMember>
auto ask_graph(const GpuGraph& held) {
  return (held.graph.*kMember)();
}

}  // namespace

void bind_device_graphs(nb::module_& module) {
  nb::class_<StridedArray>(module, "StridedArray")
      .def(nb::init<nb::handle>())
      .def_prop_ro("shape", [](const StridedArray& self) {
        return std::vector(self.array.shape_ptr(), self.array.shape_ptr() + self.array.ndim());
      });
  nb::class_<GpuGraph>(module, "GpuGraph")
      // The CPU builds the graph if the GPU fails its self-check.
      .def_prop_ro("device",
                   [](const GpuGraph& self) {
                     return self.graph.view().memory == Memory::host
                                ? "cpu"
                                : "cuda:" + std::to_string(self.gpu);
                   })
      .def_prop_ro("num_nodes", &ask_graph<&DeviceGraph::node_count>)
      .def_prop_ro("num_edges", &ask_graph<&DeviceGraph::edge_count>)
      .def_prop_ro("self_loops", &ask_graph<&DeviceGraph::self_loops>)
      .def_prop_ro("directed", &ask_graph<&DeviceGraph::directed>)
      .def_prop_ro("weighted", &ask_graph<&DeviceGraph::weighted>)
      .def_prop_ro("listed_both_ways", &ask_graph<&DeviceGraph::listed_both_ways>)
      // It keeps the GIL, so that no two threads use the graph's context at once.
      .def("to_host", &ask_graph<&DeviceGraph::to_host>);
  module.def("count_nodes", [](const StridedArray& ends, std::size_t axis) {
    const EdgeListView list = to_edge_list(ends, axis);
    return without_gil([&] { return count_nodes(*ContextLease(place_of(ends)), list); });
  });
  module.def("build_on_gpu", &build_on_gpu, nb::arg("nodes"), nb::arg("ends"), nb::arg("axis"),
             nb::arg("weights").none(), nb::arg("directed"));
}

}  // namespace advgpu::python
