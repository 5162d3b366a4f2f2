#include "host/src/shard/worker_group.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <new>
#include <numeric>

#include "advgpu/errors.hpp"
#include "kernels/device.hpp"

namespace advgpu {
namespace {

struct ErrorKind {
  bool (*matches)(const Error* error);
  std::exception_ptr (*make)(const std::string& marked);
};

template <typename Kind>
constexpr ErrorKind kKindOf{
    [](const Error* error) { return dynamic_cast<const Kind*>(error) != nullptr; },
    [](const std::string& marked) { return std::make_exception_ptr(Kind(marked)); }};

/// A class comes before those that it derives from.
constexpr std::array kErrorKinds{kKindOf<OptionError>, kKindOf<InputError>,    kKindOf<OutputError>,
                                 kKindOf<DeviceError>, kKindOf<TrainingError>, kKindOf<Cancelled>,
                                 kKindOf<OutOfMemory>, kKindOf<Error>};

/// A worker's text at a meeting begins with this, or else with the number of its error's kind.
constexpr char kNoError = 'n';

std::string text_of_error(const Error& error) {
  const auto* const kind =
      std::ranges::find_if(kErrorKinds, [&](ErrorKind tried) { return tried.matches(&error); });
  return static_cast<char>(kind - kErrorKinds.begin()) + error.marked();
}

std::string text_of_exception(const std::exception_ptr& thrown) try {
  std::rethrow_exception(thrown);
} catch (const Error& error) {
  return text_of_error(error);
} catch (const std::bad_alloc&) {
  return text_of_error(OutOfMemory("out of host memory"));
} catch (const std::exception& error) {
  return text_of_error(Error(error.what()));
} catch (...) {
  return text_of_error(Error("a callback threw an exception"));
}

}  // namespace

WorkerGroup::WorkerGroup(int index, int count, std::unique_ptr<kernels::Link> link)
    : is_sharded_(true), index_(index), count_(count), host_link_(std::move(link)) {
  if (!host_link_) return;
  utsname machine{};
  uname(&machine);
  const std::vector<std::string> hosts = gather_texts(machine.nodename);
  host_ = static_cast<int>(std::ranges::find(hosts, hosts[index]) - hosts.begin());
  host_count_ = static_cast<int>(std::ranges::count(hosts, hosts[index]));
  host_index_ = static_cast<int>(std::count(hosts.begin(), hosts.begin() + index, hosts[index]));
}

void WorkerGroup::exchange(Memory memory, Messages sends, Messages receives) {
  for (Messages* messages : {&sends, &receives}) {
    std::erase_if(*messages, [&](const kernels::Message& message) {
      return message.bytes == 0 || message.peer == index_;
    });
  }
  if (sends.empty() && receives.empty()) return;
  for (const kernels::Message& message : sends) bytes_sent_ += message.bytes;
  (memory == Memory::device ? *device_link_ : *host_link_).exchange(sends, receives);
}

void WorkerGroup::all_gather(Memory memory, void* items, std::size_t item_bytes,
                             const Partition& runs) {
  if (count_ == 1) return;
  auto* const bytes = static_cast<std::byte*>(items);
  Messages sends;
  Messages receives;
  for (int peer = 0; peer < count_; ++peer) {
    sends.push_back({peer, bytes + runs.first() * item_bytes, runs.size() * item_bytes});
    receives.push_back({peer, bytes + runs.first(peer) * item_bytes, runs.size(peer) * item_bytes});
  }
  exchange(memory, std::move(sends), std::move(receives));
}

std::vector<std::string> WorkerGroup::gather_texts(const std::string& own) {
  std::vector<std::uint32_t> bounds(count_ + 1);
  bounds[index_ + 1] = static_cast<std::uint32_t>(own.size());
  all_gather(Memory::host, &bounds[1], sizeof(bounds[1]), split(count_));
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  const Partition runs(std::move(bounds), index_);
  std::string joined(runs.total(), '\0');
  own.copy(joined.data() + runs.first(), own.size());
  all_gather(Memory::host, joined.data(), 1, runs);
  std::vector<std::string> texts(count_);
  for (int peer = 0; peer < count_; ++peer) {
    texts[peer] = joined.substr(runs.first(peer), runs.size(peer));
  }
  return texts;
}

std::vector<std::string> WorkerGroup::meet(const std::string& note,
                                           const std::exception_ptr& error) {
  std::vector<std::string> texts = gather_texts(error ? text_of_exception(error) : kNoError + note);
  const auto failed =
      std::ranges::find_if(texts, [](const std::string& text) { return text[0] != kNoError; });
  shared_failure_ = nullptr;
  if (failed != texts.end()) {
    const auto worker = failed - texts.begin();
    const std::string cause = failed->substr(1);
    shared_failure_ =
        worker == 0 && texts[index_] == *failed
            ? error
            : kErrorKinds.at(failed->front())
                  .make(worker == 0 ? cause : fmt::format("worker {}: {}", worker, cause));
    std::rethrow_exception(shared_failure_);
  }
  for (std::string& text : texts) text.erase(0, 1);
  return texts;
}

bool WorkerGroup::any(bool holds) { return least(holds ? 0 : 1) == 0; }

std::uint64_t WorkerGroup::least(std::uint64_t value) {
  if (count_ == 1) return value;
  for (const std::string& note : meet(std::to_string(value))) {
    value = std::min<std::uint64_t>(value, std::stoull(note));
  }
  return value;
}

void WorkerGroup::require_same(const std::vector<std::pair<std::string, std::string>>& things) {
  for (const auto& [what, own] : things) {
    const std::vector<std::string> values = meet(own);
    const auto other = std::ranges::adjacent_find(values, std::not_equal_to());
    if (other == values.end()) continue;
    throw InputError(fmt::format("the workers differ in {}: worker 0 has {}, and worker {} has {}",
                                 what, values[0], other + 1 - values.begin(), other[1]));
  }
}

void WorkerGroup::together(const std::function<void()>& work) {
  if (count_ == 1) return work();
  std::exception_ptr error;
  try {
    work();
  } catch (...) {
    error = std::current_exception();
    if (error == shared_failure_ || is_stranded_) throw;
  }
  meet({}, error);
}

void WorkerGroup::in_lockstep(kernels::Backend* device, const std::function<void()>& work) {
  if (count_ == 1) return work();
  const std::string id =
      meet(device != nullptr ? kernels::prepare_device_link(*device, is_first()) : "").front();
  std::unique_ptr<kernels::Link> link;
  if (device != nullptr) {
    together([&] { link = kernels::make_device_link(*device, id, index_, count_); });
  }
  device_link_ = link.get();
  try {
    work();
    if (device != nullptr) device->wait();
  } catch (...) {
    device_link_ = nullptr;
    is_stranded_ = std::current_exception() != shared_failure_;
    if (is_stranded_ && link) link->abandon();
    throw;
  }
  device_link_ = nullptr;
}

}  // namespace advgpu
