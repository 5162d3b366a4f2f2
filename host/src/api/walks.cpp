#include "advgpu/walks.hpp"

#include "host/src/api/walk_round.hpp"
#include "host/src/plans/validate.hpp"

namespace advgpu {

void random_walks(Context& context, const WalkOptions& options, const PreparedGraph& graph,
                  MatrixView<NodeId> walks, MatrixView<const NodeId> starts) {
  kernels::Backend& backend = context.backend_for(KernelFamily::samples);
  const ResidentGraph& resident = graph.resident(context);
  require_range("length", walks.columns, 1, kMaxWalkLength);
  require_shape("walks", walks, walks.rows, walks.columns);
  const ResidentRoundState round_state(backend, walk_round(options));
  kernels::WalkJob job = resident.walk_job(options.law, options.seed, round_state.get());

  Staged<const NodeId> staged_starts;
  if (starts.data != nullptr) {
    require_shape("starts", starts, walks.rows, 1);
    staged_starts = stage_nodes(backend, "starts", starts, resident.nodes());
  }
  const Staged<NodeId> out(backend, walks, Contents::discard);
  job.starts = staged_starts.data();
  job.count = walks.rows;
  job.out = {out.data(), static_cast<std::uint32_t>(walks.columns)};
  backend.samples().walk(job);
  out.write_back();
}

}  // namespace advgpu
