// A trained encoder: saving it, pickling it and embedding with it.
#include "encoder.hpp"

#include "context_lease.hpp"
#include "device_graph.hpp"
#include "keywords.hpp"

namespace advgpu::python {
namespace {

nb::tuple encoder_state(const Encoder& encoder) {
  nb::list layers;
  for (const Matrix<float>& layer : encoder.weights) {
    layers.append(borrow(layer.view().data, {layer.rows(), layer.columns()}, nb::find(encoder)));
  }
  nb::list steps;
  for (const Layer layer : encoder.layers) steps.append(static_cast<int>(layer));
  return nb::make_tuple(layers, encoder.unit_features, to_list(encoder.feature_names),
                        static_cast<int>(encoder.edge_weights), steps);
}

void restore_encoder(Encoder& place, const nb::tuple& state) {
  Encoder encoder{.unit_features = nb::cast<bool>(state[1]),
                  .feature_names = to_names(nb::cast<nb::list>(state[2])),
                  .edge_weights = static_cast<Weights>(nb::cast<int>(state[3]))};
  for (const nb::handle layer : state[0]) encoder.weights.push_back(copy_rows(layer));
  for (const nb::handle layer : state[4])
    encoder.layers.push_back(static_cast<Layer>(nb::cast<int>(layer)));
  new (&place) Encoder(std::move(encoder));
}

}  // namespace

void bind_encoder(nb::module_& module) {
  nb::class_<Encoder>(
      module, "Encoder",
      "An autoencoder's trained weights, which `embed` applies to a graph and its features.")
      .def("__getstate__", &encoder_state)
      .def("__setstate__", &restore_encoder)
      .def_prop_ro(
          "feature_names", [](const Encoder& encoder) { return to_list(encoder.feature_names); },
          "The columns that it was trained on. The list is empty if they had no names.")
      .def(
          "save",
          [](const Encoder& encoder, const Path& path) {
            nb::module_::import_("advgpu._inputs").attr("check_output")(path, "a model");
            write_encoder(path, encoder);
          },
          nb::arg("path"), "Writes a model file, which `read_encoder` and the command read.");
  module.def("read_encoder", &read_encoder);
  module.def("embed", [](const Encoder& encoder, nb::handle source, const nb::object& features,
                         const nb::dict& given) {
    ContextOptions place;
    Keywords(given).device(place).finish("embed");
    const GraphArgument graph(source, place);
    const NamedFeatures held(features);
    return to_numpy(without_gil([&] {
      const ContextLease context(place);
      return embed(*context, encoder, graph.prepare(*context), held.view());
    }));
  });
}

}  // namespace advgpu::python
