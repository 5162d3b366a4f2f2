// What the stand-ins for NVIDIA's calls share. They follow NVIDIA's documents, and refuse what
// those rule out.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <string>

namespace advgpu::simulated {

/// Thrown inside a stand-in, which then returns the code.
struct Refusal {
  cudaError_t code;
  std::string cause;
};

void require(bool holds, const char* rule, cudaError_t code = cudaErrorInvalidValue);
void require_device_memory(const void* address, std::size_t bytes);

/// Runs a call's body, one thread at a time. A planted fault may fail the call instead.
cudaError_t answer(const std::function<void()>& body);
/// The same for a call that a test cannot fail, such as one that frees.
cudaError_t answer_surely(const std::function<void()>& body);
/// Throws if calls_before_fault() has run out.
void fail_if_due();
/// The cause of this thread's latest refusal.
const char* latest_cause();

/// After a kernel's crash, each call that needs the card fails.
bool& card_is_lost();

/// The device of the thread's context. With no context, the runtime opens its device for it.
int bound_device();

/// Work waits on its stream until something waits for it, as late as a card could run it.
void enqueue(cudaStream_t handle, std::function<void()> work);
/// The same for work that the library must never record. With `surely`, it runs even after a fault.
void enqueue_unrecorded(cudaStream_t stream, std::function<void()> work, bool surely = false);
/// Runs the work of all the device's streams, and spoils their recordings.
void synchronize_device(int device);

}  // namespace advgpu::simulated
