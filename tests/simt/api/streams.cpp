// Streams, events and recorded graphs.
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tests/simt/api/calls.hpp"
#include "tests/simt/device_memory.hpp"
#include "tests/simt/machine.hpp"

using namespace advgpu::simulated;

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
struct CUgraph_st {
  int device = 0;
  std::vector<std::function<void()>> nodes;
};

struct CUgraphExec_st {
  CUgraph_st graph;
};

struct CUstream_st : std::enable_shared_from_this<CUstream_st> {
  struct Item {
    std::function<void()> work;
    bool surely = false;
  };

  int device = 0;
  std::deque<Item> pending;
  std::uint64_t begun = 0;
  std::optional<CUgraph_st> recording;
  cudaError_t spoiled = cudaSuccess;  ///< What ending the recording will return.

  std::uint64_t queued() const { return begun + pending.size(); }

  /// After a fault only the releases still run, and then the fault is thrown.
  void run_until(std::uint64_t count) {
    if (begun >= count) return;
    const DeviceAccess access;
    std::optional<Refusal> fault;
    while (begun < count) {
      const Item item = std::move(pending.front());
      pending.pop_front();
      ++begun;
      try {
        if (item.surely || (!fault && !card_is_lost())) item.work();
      } catch (const Refusal& refusal) {
        fault = refusal;
      }
    }
    if (fault) throw Refusal(*fault);
  }
};

struct CUevent_st {
  std::shared_ptr<CUstream_st> stream;
  std::uint64_t count = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace advgpu::simulated {
namespace {

/// It is never destroyed, since a static object's destructor may still call CUDA.
auto& live_streams() {
  static auto* const streams = new std::map<cudaStream_t, std::shared_ptr<CUstream_st>>;
  return *streams;
}

cudaStream_t add_stream(int device) {
  const auto stream = std::make_shared<CUstream_st>();
  stream->device = device;
  live_streams()[stream.get()] = stream;
  return stream.get();
}

/// Null is the bound device's default stream. Any other must belong to that device.
CUstream_st& resolve_stream(cudaStream_t stream) {
  static const cudaStream_t defaults[kDevices] = {add_stream(0), add_stream(1)};
  const int device = bound_device();
  if (stream == nullptr) return *defaults[device];
  require(live_streams().contains(stream) && stream->device == device,
          "a stream that is destroyed, or of another device", cudaErrorInvalidResourceHandle);
  return *stream;
}

// A card would record some of these calls. Here they fail loudly, and not as a spoiled recording,
// which the library would work around.
CUstream_st& resolve_unrecorded(cudaStream_t handle) {
  CUstream_st& stream = resolve_stream(handle);
  if (stream.recording) stream.spoiled = cudaErrorStreamCaptureUnsupported;
  require(!stream.recording, "an allocation, copy or wait while recording", stream.spoiled);
  return stream;
}

}  // namespace

void enqueue(cudaStream_t handle, std::function<void()> work) {
  CUstream_st& stream = resolve_stream(handle);
  if (!stream.recording) return stream.pending.push_back({std::move(work)});
  if (has_fault("foreign-sync") && stream.recording->nodes.size() == 1) {
    synchronize_device(stream.device);
  }
  require(stream.spoiled == cudaSuccess, "an earlier error during capture", stream.spoiled);
  stream.recording->nodes.push_back(std::move(work));
}

void enqueue_unrecorded(cudaStream_t stream, std::function<void()> work, bool surely) {
  resolve_unrecorded(stream).pending.push_back({std::move(work), surely});
}

void synchronize_device(int device) {
  ++counts().device_syncs;
  for (const auto& [handle, stream] : live_streams()) {
    if (stream->device != device) continue;
    if (stream->recording) stream->spoiled = cudaErrorStreamCaptureInvalidated;
    stream->run_until(stream->queued());
  }
}

}  // namespace advgpu::simulated

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return answer([&] {
    require(flags == cudaStreamNonBlocking, "only non-blocking streams are simulated");
    *stream = add_stream(bound_device());
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return answer_surely([&] {
    const std::shared_ptr<CUstream_st> last = resolve_unrecorded(stream).shared_from_this();
    live_streams().erase(stream);
    last->run_until(last->queued());
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return answer([&] {
    require(resolve_unrecorded(handle).pending.empty(), "work is still queued", cudaErrorNotReady);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  const cudaError_t status = answer_surely([&] {
    CUstream_st& stream = resolve_unrecorded(handle);
    stream.run_until(stream.queued());
  });
  // As on a card, nothing is still running when a wait fails.
  return status != cudaSuccess ? status : answer([] {});
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return answer([&] {
    bound_device();
    *event = new CUevent_st;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return answer_surely([&] {
    bound_device();
    delete event;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return answer([&] {
    CUstream_st& stream = resolve_unrecorded(handle);
    *event = {stream.shared_from_this(), stream.queued()};
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return answer([&] {
    ++counts().stream_waits;
    const auto wait = [earlier = std::weak_ptr(event->stream), count = event->count] {
      if (const auto live = earlier.lock()) live->run_until(count);
    };
    enqueue_unrecorded(stream, wait, true);
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode /*mode*/) {
  return answer([&] {
    require(handle != nullptr, "the default stream cannot be captured",
            cudaErrorStreamCaptureUnsupported);
    CUstream_st& stream = resolve_unrecorded(handle);
    stream.recording = {stream.device, {}};
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return answer_surely([&] {
    CUstream_st& stream = resolve_stream(handle);
    std::optional<CUgraph_st> recorded = std::exchange(stream.recording, std::nullopt);
    const cudaError_t spoiled = std::exchange(stream.spoiled, cudaSuccess);
    *graph = nullptr;
    require(spoiled == cudaSuccess, "an earlier error during capture", spoiled);
    if (!recorded) throw Refusal{cudaErrorInvalidValue, "the stream is not capturing"};
    fail_if_due();
    *graph = new CUgraph_st(std::move(*recorded));
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return answer_surely([&] {
    bound_device();
    delete graph;
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  return answer([&] { *executable = new CUgraphExec_st{*graph}; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return answer_surely([&] {
    bound_device();
    delete executable;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return answer([&] {
    require(executable->graph.device == bound_device(), "a graph of another device");
    ++counts().graph_launches;
    for (const auto& node : executable->graph.nodes) enqueue_unrecorded(stream, node);
  });
}
