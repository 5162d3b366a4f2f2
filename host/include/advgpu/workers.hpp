// Training on several processes, each of which holds a share of the tables. docs/sharding.md
// describes it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "advgpu/context.hpp"
#include "advgpu/export.hpp"

/// Open MPI's MPI_Comm is a pointer to this, so these headers need no mpi.h.
struct ompi_communicator_t;  // NOLINT(readability-identifier-naming): the name is Open MPI's.

namespace advgpu {

class MpiLink;
class WorkerGroup;

/// The processes of a sharded run, as one of them sees them. Every worker must make the same calls
/// that involve this object, in the same order, from the thread that started MPI. The library has
/// threads of its own, so start MPI with at least MPI_THREAD_FUNNELED.
///
///     advgpu::Workers workers(MPI_COMM_WORLD);
///     advgpu::Context context(workers.share_machine({}));
///     advgpu::VectorWriter writer("vectors.npy", graph.names(), &workers);
///     auto model = advgpu::train(context, graph, {}, {.workers = &workers});
///     writer.write(model.vectors.view());
///
/// Such a call fails on all the workers or on none, with one exception. A worker that fails in
/// the midst of the steps cannot tell the others. It alone throws, and must then call abort().
class ADVGPU_API Workers {
 public:
  /// Joins all the processes that the launcher started. If MPI is not running, this starts it, and
  /// the destructor ends it. Throws OptionError if Open MPI is missing.
  Workers() : Workers(nullptr) {}
  /// Joins the processes of an MPI_Comm. It works on a duplicate, so your own messages are safe.
  explicit Workers(ompi_communicator_t* communicator);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// This worker's rank.
  int index() const;
  int count() const;

  /// Returns the options with this worker's share of its machine. If `threads` is 0, workers that
  /// may use the same processors divide them. If `device_index` is 0, each takes the next GPU,
  /// unless another worker on the machine names one.
  ContextOptions share_machine(ContextOptions options);

  /// Runs `work`, such as reading the graph. If it throws on any worker, this throws on all.
  void together(const std::function<void()>& work);

  /// Returns the bytes that all the workers have sent so far.
  std::uint64_t bytes_exchanged();

  /// Whether this worker has failed alone, so that the others still wait for it.
  bool is_stranded() const;
  /// Ends every process of the job.
  [[noreturn]] void abort(int exit_code);

  /// This is for the library's own use.
  WorkerGroup& group() const { return *group_; }

 private:
  MpiLink* link_ = nullptr;  ///< The group owns it.
  std::unique_ptr<WorkerGroup> group_;
};

}  // namespace advgpu
