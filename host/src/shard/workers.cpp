#include "advgpu/workers.hpp"

#include <algorithm>
#include <cstdlib>

#include "host/src/shard/mpi_link.hpp"
#include "host/src/shard/worker_group.hpp"
#include "host/src/system/threads.hpp"

namespace advgpu {

Workers::Workers(ompi_communicator_t* communicator) {
  std::unique_ptr<MpiLink> link = MpiLink::open(communicator);
  link_ = link.get();
  group_ = std::make_unique<WorkerGroup>(link_->index(), link_->count(), std::move(link));
}

Workers::~Workers() {
  if (is_stranded()) link_->abandon();
}

int Workers::index() const { return group_->index(); }
int Workers::count() const { return group_->count(); }
bool Workers::is_stranded() const { return group_->is_stranded(); }
void Workers::together(const std::function<void()>& work) { group_->together(work); }

ContextOptions Workers::share_machine(ContextOptions options) {
  const std::vector<int> allowed = allowed_processors();
  std::string place = std::to_string(group_->host());
  for (const int processor : allowed) place += " " + std::to_string(processor);
  const auto sharers = static_cast<std::size_t>(std::ranges::count(group_->meet(place), place));
  if (options.threads == 0) {
    options.threads = std::clamp(static_cast<int>(allowed.size() / sharers), 1, resolve_threads(0));
  }
  // Once a worker of this machine has named its GPU, another's 0 is a choice too.
  const std::string host = std::to_string(group_->host());
  const bool are_named =
      std::ranges::count(group_->meet(options.device_index != 0 ? host : ""), host) != 0;
  if (options.device != Device::cpu && !are_named) {
    // A scheduler may show each worker only its own GPU.
    options.device_index = group_->host_index() % std::max(cuda_info().devices, 1);
  }
  return options;
}

std::uint64_t Workers::bytes_exchanged() {
  std::uint64_t total = 0;
  for (const std::string& sent : group_->meet(std::to_string(group_->bytes_sent()))) {
    total += std::stoull(sent);
  }
  return total;
}

void Workers::abort(int exit_code) {
  link_->abort(exit_code);
  std::_Exit(exit_code);
}

void as_worker(Workers* workers, const std::function<void(WorkerGroup&)>& work) {
  WorkerGroup alone;
  WorkerGroup& group = workers != nullptr ? workers->group() : alone;
  group.together([&] { work(group); });
}

}  // namespace advgpu
