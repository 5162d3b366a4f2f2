// The public kernels' plans.
#include "kernel_call.hpp"
#include "kernel_options.hpp"

namespace advgpu::python {
namespace {

/// Gives each of the library's plans a Python class of its own.
template <typename Own, typename Base = KernelPlan>
struct PlanOf : Base {
  template <typename... Arguments>
  static PlanOf make(KernelContext& owner, const Arguments&... arguments) {
    std::shared_ptr<Plan> made;
    KernelCall(owner).run([&](Context& context) { made = owner.own(Own(context, arguments...)); });
    return PlanOf(owner, std::move(made));
  }

  using Base::Base;

  Own& get() const { return static_cast<Own&>(*this->plan); }
};

using AnySkipGram = PlanOf<SkipGramPlan>;

/// Binds a plan's class, and a static `make` whose result keeps the context and any graph alive.
template <typename Own, typename Base = KernelPlan, typename Make, typename... Kept>
auto bind_plan(nb::module_& module, const char* name, Make make, Kept... kept) {
  nb::class_<PlanOf<Own, Base>, Base> type(module, name);
  return type.def_static("make", make, nb::keep_alive<0, 1>(), kept...);
}

constexpr nb::keep_alive<0, 2> kKeepGraph;

template <typename Own>
void seek_in_epoch(PlanOf<Own>& self, std::uint32_t epoch, std::uint64_t first) {
  KernelCall(self).run([&](Context& /*context*/) { self.get().seek(epoch, first); });
}

template <typename Own>
auto read_loss(PlanOf<Own>& self) {
  decltype(self.get().loss()) loss{};
  KernelCall(self.owner).run([&](Context& /*context*/) { loss = self.get().loss(); });
  return loss;
}

template <typename Own>
nb::object share_loss(PlanOf<Own>& self) {
  const MatrixView<const double> view = self.get().loss_view();
  // Not every library takes a read-only array, and each run overwrites this one anyway.
  return self.owner.to_array(const_cast<double*>(view.data), {&view.columns, 1},
                             nb::dtype<double>(), view.memory, nb::find(self));
}

BatchSize take_size(Keywords& keywords) {
  BatchSize size;
  keywords.take("nodes", size.nodes)
      .take("dim", size.dim)
      .take("batch", size.batch)
      .take("steps", size.steps)
      .take("check_nodes", size.check_nodes)
      .take("measure_loss", size.measure_loss);
  return size;
}

/// `more` are the constructor's arguments between the options and the size.
template <typename Own, typename... More>
auto make_tile_plan(KernelContext& owner, Keywords keywords, const More&... more) {
  const BatchSize size = take_size(keywords);
  const auto options = kernel_options<TileLossOptions>(keywords, "a plan for tiles");
  auto made = PlanOf<Own, AnySkipGram>::make(owner, options, more..., size);
  made.id_space.reserve(owner, "tiles", size.steps * size.batch * kTileColumns,
                        made.plan->memory());
  return made;
}

template <typename Own, typename... More>
auto make_pair_plan(KernelContext& owner, const nb::dict& given, More... more) {
  Keywords keywords(given);
  BatchSize size = take_size(keywords);
  keywords.take("negatives", size.negatives);
  const auto options = kernel_options<PairLossOptions>(keywords, "a plan for pairs");
  auto made = PlanOf<Own, AnySkipGram>::make(owner, options, more..., size);
  made.one_table = options.one_table;
  made.id_space.reserve(owner, "pairs", size.steps * size.batch * (2 + size.negatives),
                        made.plan->memory());
  return made;
}

template <typename Own, typename Options>
auto bind_sampler(nb::module_& module, const char* name) {
  const auto make = [name](KernelContext& owner, const KernelGraph& graph, const nb::dict& given) {
    const auto options = kernel_options<Options>(Keywords(given), name);
    return PlanOf<Own>::make(owner, options, *graph.prepared);
  };
  return bind_plan<Own>(module, name, make, kKeepGraph).def("seek", &seek_in_epoch<Own>);
}

void bind_sample_plans(nb::module_& module) {
  bind_sampler<RandomWalksPlan, WalkOptions>(module, "RandomWalksPlan")
      .def("run",
           [](PlanOf<RandomWalksPlan>& self, nb::handle walks, std::optional<nb::handle> starts) {
             KernelCall call(self);
             const auto out = call.ids_out("walks", walks);
             const auto from = starts ? call.ids("starts", *starts) : MatrixView<const NodeId>{};
             call.run([&](Context& /*context*/) { self.get().run(out, from); });
           });
  bind_sampler<SampleTilesPlan, WalkOptions>(module, "SampleTilesPlan")
      .def("run", [](PlanOf<SampleTilesPlan>& self, nb::handle tiles) {
        KernelCall call(self);
        const auto out = call.ids_out("tiles", tiles);
        call.run([&](Context& /*context*/) { self.get().run(out); });
      });
  bind_sampler<SamplePairsPlan, PairSampleOptions>(module, "SamplePairsPlan")
      .def("epoch_runs", [](PlanOf<SamplePairsPlan>& self,
                            std::size_t rows) { return self.get().epoch_runs(rows); })
      .def("run", [](PlanOf<SamplePairsPlan>& self, nb::handle pairs) {
        KernelCall call(self);
        const auto out = call.ids_out("pairs", pairs);
        call.run([&](Context& /*context*/) { self.get().run(out); });
      });
  const auto make_scales = [](KernelContext& owner, const KernelGraph& graph) {
    return PlanOf<AdaptiveScalesPlan>::make(owner, *graph.prepared);
  };
  bind_plan<AdaptiveScalesPlan>(module, "AdaptiveScalesPlan", make_scales, kKeepGraph)
      .def("run", [](PlanOf<AdaptiveScalesPlan>& self, nb::handle pairs, nb::handle scales) {
        KernelCall call(self);
        const auto ids = call.ids("pairs", pairs);
        const auto out = call.floats_out("scales", scales);
        call.run([&](Context& /*context*/) { self.get().run(ids, out); });
      });
}

void bind_skip_gram_base(nb::module_& module) {
  nb::class_<AnySkipGram, KernelPlan>(module, "SkipGramPlan")
      .def("set_adversary",
           [](AnySkipGram& self, float size, float lambda) {
             KernelCall(self).run(
                 [&](Context& /*context*/) { self.get().set_adversary(size, lambda); });
           })
      .def("seek",
           [](AnySkipGram& self, std::uint64_t step) {
             KernelCall(self).run([&](Context& /*context*/) { self.get().seek(step); });
           })
      .def("loss", [](AnySkipGram& self) { return to_tuple(read_loss(self)); })
      .def("loss_view", &share_loss<SkipGramPlan>);
}

void bind_tile_plans(nb::module_& module) {
  const auto make_gradients = [](KernelContext& owner, const nb::dict& given) {
    return make_tile_plan<TileGradientsPlan>(owner, Keywords(given));
  };
  bind_plan<TileGradientsPlan, AnySkipGram>(module, "TileGradientsPlan", make_gradients)
      .def("run", [](PlanOf<TileGradientsPlan, AnySkipGram>& self, nb::handle tiles,
                     nb::handle tables, nb::handle gradients) {
        KernelCall call(self);
        const auto ids = call.ids("tiles", tiles);
        const auto rows = call.tables("tables", tables);
        const auto out = call.tables_out("gradients", gradients);
        call.run([&](Context& /*context*/) { self.get().run(ids, rows, out); });
      });
  const auto make_step = [](KernelContext& owner, const nb::dict& given) {
    Keywords keywords(given);
    RateSchedule schedule;
    keywords.take("rate", schedule.rate).take("decay_steps", schedule.steps);
    return make_tile_plan<TileStepPlan>(owner, keywords, schedule);
  };
  bind_plan<TileStepPlan, AnySkipGram>(module, "TileStepPlan", make_step)
      .def("run", [](PlanOf<TileStepPlan, AnySkipGram>& self, nb::handle tiles, nb::handle tables,
                     nb::handle squares) {
        KernelCall call(self);
        const auto ids = call.ids("tiles", tiles);
        const auto rows = call.tables_out("tables", tables);
        const auto sums = call.tables_out("squares", squares);
        call.run([&](Context& /*context*/) { self.get().run(ids, rows, sums); });
      });
}

/// For the two plans that read the tables, and write another pair of arrays of their shape.
template <typename Own>
void bind_pair_reader(nb::module_& module, const char* name, const char* output) {
  bind_plan<Own, AnySkipGram>(module, name, &make_pair_plan<Own>)
      .def("run", [output](PlanOf<Own, AnySkipGram>& self, nb::handle pairs, nb::handle tables,
                           nb::handle outputs, const nb::tuple& inputs) {
        KernelCall call(self);
        const auto ids = call.ids("pairs", pairs);
        const auto rows = call.tables("tables", tables);
        const auto out = call.tables_out(output, outputs);
        const PairInputs more = call.pair_inputs(inputs);
        call.run([&](Context& /*context*/) { self.get().run(ids, rows, out, more); });
      });
}

void bind_pair_plans(nb::module_& module) {
  bind_pair_reader<PairPerturbationsPlan>(module, "PairPerturbationsPlan", "perturbations");
  bind_pair_reader<PairGradientsPlan>(module, "PairGradientsPlan", "gradients");
  bind_plan<PairStepPlan, AnySkipGram>(module, "PairStepPlan", &make_pair_plan<PairStepPlan, float>)
      .def("run", [](PlanOf<PairStepPlan, AnySkipGram>& self, nb::handle pairs, nb::handle tables,
                     nb::handle first_moments, nb::handle second_moments, const nb::tuple& inputs) {
        KernelCall call(self);
        const auto ids = call.ids("pairs", pairs);
        const auto rows = call.tables_out("tables", tables);
        const auto first = call.tables_out("first_moments", first_moments);
        const auto second = call.tables_out("second_moments", second_moments);
        const PairInputs more = call.pair_inputs(inputs);
        call.run([&](Context& /*context*/) { self.get().run(ids, rows, first, second, more); });
      });
  const auto make_basis = [](KernelContext& owner, std::size_t nodes, std::size_t dim) {
    return PlanOf<DirectionBasisPlan>::make(owner, nodes, dim);
  };
  bind_plan<DirectionBasisPlan>(module, "DirectionBasisPlan", make_basis)
      .def("run", [](PlanOf<DirectionBasisPlan>& self, nb::handle basis) {
        KernelCall call(self);
        const DirectionBasis out = call.basis_out(basis);
        call.run([&](Context& /*context*/) { self.get().run(out); });
      });
}

void bind_layer_plans(nb::module_& module) {
  const auto make_propagate = [](KernelContext& owner, const KernelGraph& graph, std::size_t dim) {
    return PlanOf<PropagatePlan>::make(owner, *graph.prepared, dim);
  };
  bind_plan<PropagatePlan>(module, "PropagatePlan", make_propagate, kKeepGraph)
      .def("run", [](PlanOf<PropagatePlan>& self, nb::handle rows, nb::handle out) {
        KernelCall call(self);
        const auto from = call.floats("rows", rows);
        const auto to = call.floats_out("out", out);
        call.run([&](Context& /*context*/) { self.get().run(from, to); });
      });
  const auto make_decoder = [](KernelContext& owner, const KernelGraph& graph, std::size_t dim,
                               const nb::dict& given) {
    const auto options = kernel_options<DecoderOptions>(Keywords(given), "DecoderLossPlan");
    return PlanOf<DecoderLossPlan>::make(owner, options, *graph.prepared, dim);
  };
  bind_plan<DecoderLossPlan>(module, "DecoderLossPlan", make_decoder, kKeepGraph)
      .def("seek",
           [](PlanOf<DecoderLossPlan>& self, std::uint32_t epoch) {
             KernelCall(self).run([&](Context& /*context*/) { self.get().seek(epoch); });
           })
      .def("loss", &read_loss<DecoderLossPlan>)
      .def("loss_view", &share_loss<DecoderLossPlan>)
      .def("run", [](PlanOf<DecoderLossPlan>& self, nb::handle vectors, nb::handle gradient) {
        KernelCall call(self);
        const auto rows = call.floats("vectors", vectors);
        const auto out = call.floats_out("gradient", gradient);
        call.run([&](Context& /*context*/) { self.get().run(rows, out); });
      });
}

}  // namespace

void bind_kernel_plans(nb::module_& module) {
  nb::class_<KernelPlan>(module, "KernelPlan").def("device", [](const KernelPlan& self) {
    return self.owner.place(self.plan->memory());
  });
  bind_sample_plans(module);
  bind_skip_gram_base(module);
  bind_tile_plans(module);
  bind_pair_plans(module);
  bind_layer_plans(module);
}

}  // namespace advgpu::python
