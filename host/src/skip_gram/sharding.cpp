#include "host/src/skip_gram/sharding.hpp"

#include <fmt/format.h>

#include "host/src/plans/memory_count.hpp"
#include "host/src/run/model_file.hpp"
#include "host/src/skip_gram/settings.hpp"
#include "kernels/tiles.hpp"

namespace advgpu {

std::string obstacle_to_sharding(const SkipGramOptions& options, const TrainControl& control) {
  if (samples_edges(options)) {
    return mention("model", options.model == Method::line1 ? "Method::line1" : "Method::line2");
  }
  if (options.preset == Preset::paper) return mention("preset", "Preset::paper");
  if (!trains_on_tiles(options)) {
    return mention("adversary", options.adversary == Adversary::iadvt ? "Adversary::iadvt"
                                                                      : "Adversary::random");
  }
  if (control.init != nullptr) return mention("init");
  if (control.vectors.data != nullptr) return mention("vectors");
  return control.context_vectors.data != nullptr ? mention("context_vectors") : "";
}

void require_same_options(WorkerGroup& group, const SkipGramOptions& options) {
  if (group.count() == 1) return;
  for (const auto& [option, value] : values_of(options)) {
    const auto text = [](auto held) { return fmt::to_string(held); };
    group.require_same({{mention(option->name), value ? std::visit(text, *value) : "the default"}});
  }
}

void require_same_job(WorkerGroup& group, kernels::Backend& backend, const SkipGramOptions& options,
                      const TrainControl& control) {
  if (group.count() == 1) return;
  group.require_same(
      {{"their kind of processor", backend.tiles().processor_kind()},
       {"their outputs", control.return_contexts ? "vectors and contexts" : "vectors"}});
  require_same_options(group, options);
}

void require_same_graph(WorkerGroup& group, const ResidentGraph& graph, const Names& names) {
  if (group.count() == 1) return;
  std::uint32_t names_hash = 0;
  for (std::size_t node = 0; node < names.size(); ++node) {
    names_hash = extend_checksum(names_hash + 1, std::as_bytes(std::span(names[node])));
  }
  const std::uint64_t edges = graph.forward().directed ? graph.arcs() : graph.arcs() / 2;
  group.require_same(
      {{"their graph", fmt::format("{} nodes and {} edges with the hash {:016x}", graph.nodes(),
                                   edges, graph.fingerprint() ^ names_hash)}});
}

void require_room(WorkerGroup& group, kernels::Backend& backend, bool can_be_sharded,
                  const std::function<MemoryNeed(WorkerGroup&)>& count) {
  const auto require_fit = [&](WorkerGroup& tried) {
    // The workers on one machine draw on the same host memory.
    MemoryNeed need = count(tried);
    need.host *= group.host_count();
    if (!backend.is_device()) need.working *= group.host_count();
    require_training_memory(backend, need);
  };
  const auto would_fit = [&](int workers) {
    WorkerGroup counted(0, workers);
    try {
      require_fit(counted);
      return true;
    } catch (const OutOfMemory&) {
      return false;
    }
  };
  try {
    require_fit(group);
  } catch (const OutOfMemory& error) {
    constexpr int kMostWorkers = 256;
    if (!can_be_sharded) throw;
    for (int workers = group.count() + 1; workers <= kMostWorkers; ++workers) {
      if (!would_fit(workers)) continue;
      throw OutOfMemory(
          fmt::format("{}; sharded, it needs {} workers that each have as much memory as this one",
                      error.marked(), workers));
    }
    if (!group.is_sharded()) throw;
    throw OutOfMemory(error.marked() +
                      "; more workers would not be enough, since each holds the whole graph");
  }
}

}  // namespace advgpu
