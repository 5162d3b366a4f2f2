#include "advgpu/checkpoint.hpp"

#include "binding.hpp"

namespace advgpu::python {
namespace {

nb::list list_influences(const Checkpoint& checkpoint, const std::vector<Influence>& influences) {
  nb::list list;
  for (const auto& [neighbor, weight, distance] : influences) {
    list.append(nb::make_tuple(to_text(checkpoint.names()[neighbor]), weight, distance));
  }
  return list;
}

nb::object borrow_table(const Checkpoint& owner, MatrixView<const float> rows) {
  return nb::ndarray<nb::numpy, const float>(rows.data, {rows.rows, rows.columns}, nb::find(owner),
                                             {static_cast<std::int64_t>(rows.stride), 1})
      .cast();
}

}  // namespace

nb::list list_epochs(const std::vector<EpochReport>& history) {
  nb::list epochs;
  for (const EpochReport& report : history) {
    nb::dict epoch;
    epoch["loss"] = report.loss;
    epoch["adversarial_loss"] = report.adversarial_loss;
    epoch["mean_norm"] = report.mean_norm;
    epoch["radius"] = report.radius;
    epochs.append(epoch);
  }
  return epochs;
}

void bind_checkpoint(nb::module_& module) {
  nb::class_<Checkpoint>(module, "Checkpoint")
      .def(nb::init<const Path&>(), nb::call_guard<ReleasedGil>())
      .def("names", [](const Checkpoint& self) { return to_list(self.names()); })
      .def("options", [](const Checkpoint& self) { return to_json(self.options()); })
      .def("history", [](const Checkpoint& self) { return list_epochs(self.history()); })
      .def("finished", [](const Checkpoint& self) { return self.finished(); })
      .def("tables",
           [](const Checkpoint& self) {
             return nb::make_tuple(borrow_table(self, self.vectors()),
                                   borrow_table(self, self.targets()),
                                   borrow_table(self, self.contexts()));
           })
      .def("score",
           [](const Checkpoint& self, const Pairs& pairs) {
             return to_numpy(without_gil([&] { return self.score(edges_of(pairs)); }));
           })
      .def("explain", [](const Checkpoint& self, NodeId node) {
        const Explanation found = self.explain(node);
        return nb::make_tuple(list_influences(self, found.as_target),
                              list_influences(self, found.as_context));
      });
}

}  // namespace advgpu::python
