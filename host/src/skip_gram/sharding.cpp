#include "host/src/skip_gram/sharding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "host/src/plans/memory_count.hpp"
#include "host/src/run/model_file.hpp"
#include "host/src/skip_gram/settings.hpp"
#include "kernels/tiles.hpp"

namespace advgpu {
namespace {

std::uint64_t host_bytes_of(kernels::Backend& backend, const MemoryNeed& need) {
  return need.host + (backend.is_device() || backend.has_memory_hook() ? 0 : need.working);
}

/// Returns the most that any of so many workers needs. Their shares differ by rounding.
MemoryNeed largest_worker_need(int workers, unsigned threads,
                               const std::function<MemoryNeed(WorkerGroup&)>& count) {
  MemoryNeed largest;
  for (int index = 0; index < workers; ++index) {
    WorkerGroup counted(index, workers);
    counted.set_threads(threads);
    const MemoryNeed need = count(counted);
    largest = {std::max(largest.working, need.working), std::max(largest.host, need.host)};
  }
  return largest;
}

/// Returns words such as "it needs 4 workers ...", or nothing if no number of them would do.
std::string advice_on_workers(const WorkerGroup& group, kernels::Backend& backend,
                              const std::function<MemoryNeed(WorkerGroup&)>& count) {
  constexpr int kMostWorkers = 256;
  // Open MPI maps memory when it starts, and more for each worker. `ulimit -v` counts both.
  constexpr std::uint64_t kMpiBytes = std::uint64_t{256} << 20;
  constexpr std::uint64_t kPeerBytes = std::uint64_t{8} << 20;
  const std::uint64_t device = backend.is_device() && !backend.has_memory_hook()
                                   ? backend.free_device_bytes()
                                   : std::numeric_limits<std::uint64_t>::max();
  const std::uint64_t machine = available_machine_bytes();
  const std::uint64_t addresses = kernels::cpu::free_address_space();
  for (int workers = 1; workers <= kMostWorkers; ++workers) {
    const auto fits = [&](const MemoryNeed& need) {
      const std::uint64_t host = host_bytes_of(backend, need);
      const std::uint64_t for_mpi = (group.is_sharded() ? 0 : kMpiBytes) + workers * kPeerBytes;
      return need.working <= device && host <= machine && host + for_mpi <= addresses;
    };
    // One worker's count rules out most numbers, and saves counting the others.
    WorkerGroup first(0, workers);
    if (!fits(count(first))) continue;
    const MemoryNeed need = largest_worker_need(workers, group.threads(), count);
    if (!fits(need)) continue;
    if (workers == 1) return "it needs only 1 worker";
    const std::uint64_t sharers =
        machine / std::max<std::uint64_t>(host_bytes_of(backend, need), 1);
    if (std::cmp_greater_equal(sharers, workers)) {
      return fmt::format("it needs {} workers that each have as much memory as this one", workers);
    }
    return fmt::format("it needs {} workers on {} machines like this one, with at most {} on each",
                       workers, (workers + sharers - 1) / sharers, sharers);
  }
  return "";
}

}  // namespace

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
      {{"their release of advgpu", ADVGPU_VERSION},
       {"their kind of processor", backend.tiles().processor_kind()},
       {"their outputs", control.return_contexts ? "vectors and contexts" : "vectors"}});
  require_same_options(group, options);
  // A missing NCCL is reported before the tables are allocated.
  if (backend.is_device()) kernels::prepare_device_link(backend, false);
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
  try {
    const MemoryNeed need = count(group);
    require_training_memory(backend, need);
    if (group.host_count() == 1) return;
    require_memory(group.host_count() * host_bytes_of(backend, need), available_machine_bytes(),
                   "training", fmt::format("the host of {} workers", group.host_count()));
  } catch (const OutOfMemory& error) {
    if (!can_be_sharded) throw;
    const std::string advice = advice_on_workers(group, backend, count);
    if (!advice.empty()) throw OutOfMemory(error.marked() + "; sharded, " + advice);
    if (!group.is_sharded()) throw;
    throw OutOfMemory(error.marked() +
                      "; more workers would not be enough, since each holds the whole graph and a "
                      "workspace");
  }
}

}  // namespace advgpu
