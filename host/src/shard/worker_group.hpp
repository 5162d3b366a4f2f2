// The workers of a run, as one of them sees them. A plain run is a group of one, in which every
// call here is trivial, so the same code trains with any number of workers.
//
// Every worker makes the same calls in the same order. Outside in_lockstep() they exchange nothing
// but meetings, and a worker that has failed can bring its error to whichever meeting comes next.
// So all of them throw it, and none is left waiting.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "advgpu/matrix.hpp"
#include "host/src/shard/partition.hpp"
#include "kernels/link.hpp"

namespace advgpu {

class Workers;

class WorkerGroup {
 public:
  using Messages = std::vector<kernels::Message>;

  /// The one worker of a plain run.
  WorkerGroup() = default;
  /// Without a `link`, which moves host memory, the group serves only for counting memory.
  WorkerGroup(int index, int count, std::unique_ptr<kernels::Link> link = nullptr);

  /// Whether the caller asked for a sharded run, even one of a single worker.
  bool is_sharded() const { return is_sharded_; }
  int index() const { return index_; }
  int count() const { return count_; }
  bool is_first() const { return index_ == 0; }
  /// Names this machine by the first worker on it.
  int host() const { return host_; }
  /// The number of workers on this machine, and this one's place among them.
  int host_count() const { return host_count_; }
  int host_index() const { return host_index_; }
  /// The CPU threads that this worker may use, even if it trains on a GPU.
  unsigned threads() const { return threads_; }
  void set_threads(unsigned threads) { threads_ = threads; }
  /// The bytes that this worker has sent so far.
  std::uint64_t bytes_sent() const { return bytes_sent_; }
  /// True once this worker has failed within in_lockstep(), where it cannot tell the others.
  bool is_stranded() const { return is_stranded_; }

  Partition split(std::uint32_t total, std::uint32_t units) const {
    return {total, units, count_, index_};
  }
  Partition split(std::uint32_t total) const { return split(total, total); }

  /// Returns every worker's note. Throws if a worker has brought an error instead.
  std::vector<std::string> meet(const std::string& note = {}) { return meet(note, nullptr); }
  bool any(bool holds);
  std::uint64_t least(std::uint64_t value);
  /// Each pair is a thing's description and its value. Throws InputError if a value differs.
  void require_same(const std::vector<std::pair<std::string, std::string>>& things);
  /// Runs `work`. If that throws on any worker, all throw the error of the first such worker.
  void together(const std::function<void()>& work);

  /// Runs `work`, which may use the calls below. They can move device memory if `device` is set.
  void in_lockstep(kernels::Backend* device, const std::function<void()>& work);
  /// Sends and receives these at once. Empty messages, and those to oneself, are skipped.
  void exchange(Memory memory, Messages sends, Messages receives);
  /// Each worker has filled its own run of the `items`, and receives the others.
  void all_gather(Memory memory, void* items, std::size_t item_bytes, const Partition& runs);

 private:
  std::vector<std::string> meet(const std::string& note, const std::exception_ptr& error);
  std::vector<std::string> gather_texts(const std::string& own);

  bool is_sharded_ = false;
  int index_ = 0;
  int count_ = 1;
  int host_ = 0;
  int host_index_ = 0;
  int host_count_ = 1;
  unsigned threads_ = 1;
  std::unique_ptr<kernels::Link> host_link_;
  kernels::Link* device_link_ = nullptr;  ///< It is set only within in_lockstep().
  std::uint64_t bytes_sent_ = 0;
  /// What the latest meeting threw, as it did on every worker.
  std::exception_ptr shared_failure_;
  bool is_stranded_ = false;
};

/// Runs a public call's `work` together with the other `workers`, or alone if that is null.
void as_worker(Workers* workers, const std::function<void(WorkerGroup&)>& work);

}  // namespace advgpu
