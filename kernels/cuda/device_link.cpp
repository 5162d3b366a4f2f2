// NCCL's point-to-point calls, which move device memory between workers. Only bytes travel, so no
// result depends on NCCL's own sums. A toolkit without NCCL's header gives a build without this.
#include "advgpu/errors.hpp"
#include "kernels/cuda/launchers.hpp"
#include "kernels/link.hpp"

#ifndef ADVGPU_NO_NCCL
#include <nccl.h>

#include <thread>
#include <utility>

#include "kernels/cuda/shared_library.hpp"

namespace advgpu::kernels {
namespace {

struct NcclLibrary {
  cuda::SharedLibrary library{"nccl", NCCL_MAJOR};
  ADVGPU_IMPORT(ncclCommAbort);
  ADVGPU_IMPORT(ncclCommDestroy);
  ADVGPU_IMPORT(ncclCommGetAsyncError);
  ADVGPU_IMPORT(ncclCommInitRank);
  ADVGPU_IMPORT(ncclGetErrorString);
  ADVGPU_IMPORT(ncclGetUniqueId);
  ADVGPU_IMPORT(ncclGroupEnd);
  ADVGPU_IMPORT(ncclGroupStart);
  ADVGPU_IMPORT(ncclRecv);
  ADVGPU_IMPORT(ncclSend);

  void check(ncclResult_t status, const char* doing, const char* advice = "") const {
    if (status == ncclSuccess) return;
    throw DeviceError(
        fmt::format("NCCL failed {}: {}{}", doing, ncclGetErrorString(status), advice));
  }
};

class NcclLink final : public Link {
 public:
  NcclLink(const cuda::Queue& queue, const std::string& id, int index, int count) : queue_(queue) {
    ncclUniqueId unique{};
    id.copy(unique.internal, sizeof(unique.internal));
    const cuda::runtime::DeviceScope scope(queue_.device);
    nccl_.check(nccl_.ncclCommInitRank(&communicator_, count, unique, index),
                "to connect the workers", "; each worker needs a GPU of its own");
  }
  NcclLink(const NcclLink&) = delete;
  NcclLink& operator=(const NcclLink&) = delete;

  ~NcclLink() override {
    const cuda::runtime::DeviceScope scope(queue_.device);
    if (communicator_ != nullptr) nccl_.ncclCommDestroy(communicator_);
  }

  void abandon() override { communicator_ = nullptr; }

  void exchange(std::span<const Message> sends, std::span<const Message> receives) override {
    const cuda::LaunchScope scope(queue_, "exchange");
    try {
      enqueue(sends, receives);
      wait();
    } catch (const DeviceError&) {
      // Only this takes a stuck exchange off the stream, which the caller's clean-up may wait for.
      nccl_.ncclCommAbort(std::exchange(communicator_, nullptr));
      throw;
    }
  }

 private:
  // A send blocks the GPU until it is received, so all the calls must be in one group.
  void enqueue(std::span<const Message> sends, std::span<const Message> receives) {
    auto* const stream = static_cast<cudaStream_t>(queue_.stream.handle);
    nccl_.check(nccl_.ncclGroupStart(), "to begin an exchange");
    ncclResult_t status = ncclSuccess;
    const auto post = [&](auto call, std::span<const Message> messages) {
      for (const auto& [peer, data, bytes] : messages) {
        if (status == ncclSuccess)
          status = call(data, bytes, ncclUint8, peer, communicator_, stream);
      }
    };
    post(nccl_.ncclSend, sends);
    post(nccl_.ncclRecv, receives);
    const ncclResult_t ended = nccl_.ncclGroupEnd();
    nccl_.check(status != ncclSuccess ? status : ended, "in an exchange");
  }

  // After a fault in the network the stream never finishes, and NCCL tells of it only if asked.
  void wait() const {
    for (bool is_done = false; !is_done; std::this_thread::yield()) {
      is_done = cuda::runtime::is_idle(queue_.stream);
      ncclResult_t fault = ncclSuccess;
      nccl_.check(nccl_.ncclCommGetAsyncError(communicator_, &fault), "to report its state");
      nccl_.check(fault, "in an exchange");
    }
  }

  NcclLibrary nccl_;
  const cuda::Queue& queue_;
  ncclComm_t communicator_ = nullptr;
};

}  // namespace

std::string prepare_device_link(Backend& backend, bool is_first) {
  const NcclLibrary nccl;
  if (!is_first) return "";
  const cuda::runtime::DeviceScope scope(cuda::queue_of(backend).device);
  ncclUniqueId unique{};
  nccl.check(nccl.ncclGetUniqueId(&unique), "to start");
  return {unique.internal, sizeof(unique.internal)};
}

std::unique_ptr<Link> make_device_link(Backend& backend, const std::string& id, int index,
                                       int count) {
  return std::make_unique<NcclLink>(cuda::queue_of(backend), id, index, count);
}

}  // namespace advgpu::kernels
#else
namespace advgpu::kernels {

std::string prepare_device_link(Backend& /*backend*/, bool /*is_first*/) {
  throw DeviceError(
      "this build has no NCCL; install its header (libnccl-dev), delete the build folder, and "
      "build again");
}

std::unique_ptr<Link> make_device_link(Backend& backend, const std::string& /*id*/, int /*index*/,
                                       int /*count*/) {
  throw DeviceError(prepare_device_link(backend, false));
}

}  // namespace advgpu::kernels
#endif
