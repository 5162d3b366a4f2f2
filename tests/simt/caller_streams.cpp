// Lets a Python test play a caller that has CUDA streams and graphs of its own. The simulated
// library hides its stand-ins for CUDA, so these export the few calls that such a test needs.
#include <cuda_runtime_api.h>

#include "advgpu/export.hpp"

extern "C" {

ADVGPU_API int advgpu_simulated_make_stream(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
}

ADVGPU_API int advgpu_simulated_wait(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

ADVGPU_API int advgpu_simulated_begin_capture(cudaStream_t stream) {
  return cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
}

ADVGPU_API int advgpu_simulated_end_capture(cudaStream_t stream, cudaGraphExec_t* executable) {
  cudaGraph_t graph = nullptr;
  if (const cudaError_t status = cudaStreamEndCapture(stream, &graph)) return status;
  const cudaError_t status = cudaGraphInstantiateWithFlags(executable, graph, 0);
  cudaGraphDestroy(graph);
  return status;
}

ADVGPU_API int advgpu_simulated_replay(cudaGraphExec_t executable, cudaStream_t stream) {
  return cudaGraphLaunch(executable, stream);
}
}
