// The public kernels that wait, with their context, graph and arrays.
#include "advgpu/device_memory.hpp"
#include "advgpu/neighbors.hpp"
#include "device_graph.hpp"
#include "kernel_call.hpp"
#include "kernel_options.hpp"

namespace advgpu::python {
namespace {

using Array = nb::handle;

nb::object copy_to_context(const KernelContext& owner,
                           const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& values) {
  const Memory memory = owner.context.memory();
  const std::shared_ptr<void> block = without_gil([&] {
    std::shared_ptr<void> copy = owner.allocate(values.nbytes(), memory);
    if (memory == Memory::device) {
      copy_on_device(owner.device_index, copy.get(), values.data(), values.nbytes());
    } else {
      std::copy_n(static_cast<const char*>(values.data()), values.nbytes(),
                  static_cast<char*>(copy.get()));
    }
    return copy;
  });
  const std::vector<std::size_t> shape(values.shape_ptr(), values.shape_ptr() + values.ndim());
  return owner.to_array(block.get(), shape, values.dtype(), memory, keep(block));
}

void bind_kernel_context(nb::module_& module) {
  nb::class_<KernelContext>(module, "KernelContext")
      .def("__init__",
           [](KernelContext* self, const nb::dict& given, nb::object exchange) {
             ContextOptions options{.stream = nullptr, .on_fallback = warn};
             Keywords(given).device(options).finish("Context");
             new (self) KernelContext(options, std::move(exchange));
           })
      .def("device", [](const KernelContext& self) { return self.place(self.context.memory()); })
      .def("copy", &copy_to_context)
      // A call that is not a plan's ends with a wait.
      .def("wait", [](KernelContext& self) { KernelCall(self).run([](Context& /*context*/) {}); });
  const auto prepare = [](KernelGraph* self, KernelContext& owner, nb::handle source) {
    ContextOptions place;  // The package passes only a graph on the host or on the context's GPU.
    const GraphArgument graph(source, place);
    std::shared_ptr<PreparedGraph> prepared;
    KernelCall(owner).run([&](Context& context) { prepared = owner.own(graph.prepare(context)); });
    new (self) KernelGraph{std::move(prepared)};
  };
  nb::class_<KernelGraph>(module, "KernelGraph")
      .def("__init__", prepare, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>());
}

void bind_sample_functions(nb::module_& module) {
  module.def("random_walks", [](KernelContext& owner, const nb::dict& given,
                                const KernelGraph& graph, Array walks,
                                std::optional<Array> starts) {
    const auto options = kernel_options<WalkOptions>(Keywords(given), "random_walks");
    KernelCall call(owner);
    const auto out = call.ids_out("walks", walks);
    const auto from = starts ? call.ids("starts", *starts) : MatrixView<const NodeId>{};
    call.run([&](Context& context) { random_walks(context, options, *graph.prepared, out, from); });
  });
  module.def("sample_tiles", [](KernelContext& owner, const nb::dict& given,
                                const KernelGraph& graph, Array tiles) {
    const auto options = kernel_options<WalkOptions>(Keywords(given), "sample_tiles");
    KernelCall call(owner);
    const auto out = call.ids_out("tiles", tiles);
    call.run([&](Context& context) { sample_tiles(context, options, *graph.prepared, out); });
  });
  module.def("sample_pairs", [](KernelContext& owner, const nb::dict& given,
                                const KernelGraph& graph, Array pairs) {
    const auto options = kernel_options<PairSampleOptions>(Keywords(given), "sample_pairs");
    KernelCall call(owner);
    const auto out = call.ids_out("pairs", pairs);
    std::uint64_t rows = 0;
    call.run(
        [&](Context& context) { rows = sample_pairs(context, options, *graph.prepared, out); });
    return rows;
  });
  module.def("adaptive_scales", [](KernelContext& owner, const KernelGraph& graph, Array pairs,
                                   Array scales) {
    KernelCall call(owner);
    const auto ids = call.ids("pairs", pairs);
    const auto out = call.floats_out("scales", scales);
    call.run([&](Context& context) { adaptive_scales(context, *graph.prepared, ids, out); });
  });
}

void bind_tile_functions(nb::module_& module) {
  module.def("tile_gradients", [](KernelContext& owner, const nb::dict& given, Array tiles,
                                  Array tables, Array gradients) {
    const auto options = kernel_options<TileLossOptions>(Keywords(given), "tile_gradients");
    KernelCall call(owner);
    const auto ids = call.ids("tiles", tiles);
    const auto rows = call.tables("tables", tables);
    const auto out = call.tables_out("gradients", gradients);
    Loss loss;
    call.run([&](Context& context) { loss = tile_gradients(context, options, ids, rows, out); });
    return to_tuple(loss);
  });
  module.def("tile_step", [](KernelContext& owner, const nb::dict& given, float rate, Array tiles,
                             Array tables, Array squares) {
    const auto options = kernel_options<TileLossOptions>(Keywords(given), "tile_step");
    KernelCall call(owner);
    const auto ids = call.ids("tiles", tiles);
    const auto rows = call.tables_out("tables", tables);
    const auto sums = call.tables_out("squares", squares);
    Loss loss;
    call.run([&](Context& context) { loss = tile_step(context, options, rate, ids, rows, sums); });
    return to_tuple(loss);
  });
}

/// Returns the resolved options as JSON.
std::string write_start(KernelContext& owner, const nb::dict& given, const KernelGraph& graph,
                        Array tables, std::optional<Array> squares) {
  SkipGramOptions options;
  Keywords(given).model(options).finish("start_tables");
  KernelCall call(owner);
  const auto rows = call.tables_out("tables", tables);
  const auto sums = squares ? call.tables_out("squares", *squares) : Tables<float>{};
  call.run([&](Context& context) {
    options = start_tables(context, *graph.prepared, options, rows, sums);
  });
  return to_json(options);
}

PairLossOptions with_inputs(PairLossOptions options, const PairInputs& inputs) {
  options.scales = inputs.scales;
  options.target_basis = inputs.target_basis;
  options.context_basis = inputs.context_basis;
  options.perturbations = inputs.perturbations;
  return options;
}

void bind_pair_functions(nb::module_& module) {
  module.def("pair_perturbations", [](KernelContext& owner, const nb::dict& given, Array pairs,
                                      Array tables, Array perturbations, const nb::tuple& inputs) {
    auto options = kernel_options<PairLossOptions>(Keywords(given), "pair_perturbations");
    KernelCall call(owner, options.one_table);
    const auto ids = call.ids("pairs", pairs);
    const auto rows = call.tables("tables", tables);
    const auto out = call.tables_out("perturbations", perturbations);
    options = with_inputs(options, call.pair_inputs(inputs));
    call.run([&](Context& context) { pair_perturbations(context, options, ids, rows, out); });
  });
  module.def("pair_gradients", [](KernelContext& owner, const nb::dict& given, Array pairs,
                                  Array tables, Array gradients, const nb::tuple& inputs) {
    auto options = kernel_options<PairLossOptions>(Keywords(given), "pair_gradients");
    KernelCall call(owner, options.one_table);
    const auto ids = call.ids("pairs", pairs);
    const auto rows = call.tables("tables", tables);
    const auto out = call.tables_out("gradients", gradients);
    options = with_inputs(options, call.pair_inputs(inputs));
    Loss loss;
    call.run([&](Context& context) { loss = pair_gradients(context, options, ids, rows, out); });
    return to_tuple(loss);
  });
  module.def("pair_step",
             [](KernelContext& owner, const nb::dict& given, float rate, Array pairs, Array tables,
                Array first_moments, Array second_moments, const nb::tuple& inputs) {
               auto options = kernel_options<PairLossOptions>(Keywords(given), "pair_step");
               KernelCall call(owner, options.one_table);
               const auto ids = call.ids("pairs", pairs);
               const auto rows = call.tables_out("tables", tables);
               const auto first = call.tables_out("first_moments", first_moments);
               const auto second = call.tables_out("second_moments", second_moments);
               options = with_inputs(options, call.pair_inputs(inputs));
               Loss loss;
               call.run([&](Context& context) {
                 loss = pair_step(context, options, rate, ids, rows, first, second);
               });
               return to_tuple(loss);
             });
}

void bind_neighbor_functions(nb::module_& module) {
  module.def("find_direction_basis", [](KernelContext& owner, Array basis) {
    KernelCall call(owner);
    const DirectionBasis out = call.basis_out(basis);
    call.run([&](Context& context) { find_direction_basis(context, out); });
  });
  module.def("find_neighbors", [](KernelContext& owner, const nb::dict& given, Array vectors,
                                  Array nodes, Array distances, std::optional<Array> queries,
                                  std::optional<Array> eligible, std::optional<Array> outside) {
    KernelCall call(owner);
    NeighborInput input{call.floats("vectors", vectors)};
    Keywords(given).choose<Metric>("metric", input.metric, kMetricWords).finish("find_neighbors");
    if (queries) input.queries = call.ids("queries", *queries);
    if (eligible) input.eligible = call.floats("eligible", *eligible);
    if (outside) input.query_vectors = call.floats("query_vectors", *outside);
    const auto found = call.ids_out("nodes", nodes);
    const auto lengths = call.floats_out("distances", distances);
    call.run([&](Context& context) { find_neighbors(context, input, found, lengths); });
  });
}

void bind_layer_functions(nb::module_& module) {
  module.def("propagate",
             [](KernelContext& owner, const KernelGraph& graph, Array rows, Array out) {
               KernelCall call(owner);
               const auto from = call.floats("rows", rows);
               const auto to = call.floats_out("out", out);
               call.run([&](Context& context) { propagate(context, *graph.prepared, from, to); });
             });
  module.def("decoder_loss", [](KernelContext& owner, const nb::dict& given,
                                const KernelGraph& graph, Array vectors, Array gradient) {
    const auto options = kernel_options<DecoderOptions>(Keywords(given), "decoder_loss");
    KernelCall call(owner);
    const auto rows = call.floats("vectors", vectors);
    const auto out = call.floats_out("gradient", gradient);
    double loss = 0;
    call.run([&](Context& context) {
      loss = decoder_loss(context, options, *graph.prepared, rows, out);
    });
    return loss;
  });
}

}  // namespace

void bind_kernel_functions(nb::module_& module) {
  module.attr("tile_walk") = kTileWalk;
  module.attr("tile_columns") = kTileColumns;
  module.attr("basis_size") = kBasisSize;
  bind_kernel_context(module);
  module.def("start_tables", &write_start);
  bind_sample_functions(module);
  bind_tile_functions(module);
  bind_pair_functions(module);
  bind_neighbor_functions(module);
  bind_layer_functions(module);
}

}  // namespace advgpu::python
