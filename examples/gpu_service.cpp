// A program that has a CSR graph on the GPU trains into its own buffer, on its own stream and from
// its own memory pool. Neither the graph nor the vectors pass through the host.
#include <cuda_runtime_api.h>

#include <advgpu/generate.hpp>
#include <advgpu/neighbors.hpp>
#include <advgpu/train.hpp>
#include <iostream>
#include <memory>
#include <span>
#include <stdexcept>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Stands for what the service has already: a stream, and memory in that stream's order.
class Gpu {
 public:
  Gpu() {
    const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                      .location = {.type = cudaMemLocationTypeDevice, .id = 0}};
    check(cudaMemPoolCreate(&pool_, &properties));
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  }
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() {
    cudaStreamDestroy(stream_);
    cudaMemPoolDestroy(pool_);
  }

  cudaStream_t stream() const { return stream_; }

  void* allocate(std::size_t bytes) const {
    void* pointer = nullptr;
    check(cudaMallocFromPoolAsync(&pointer, bytes, pool_, stream_));
    return pointer;
  }
  void release(void* pointer) const { cudaFreeAsync(pointer, stream_); }

  template <typename T>
  std::shared_ptr<T> array(std::size_t size) const {
    return {static_cast<T*>(allocate(size * sizeof(T))), [this](T* data) { release(data); }};
  }

  template <typename T>
  std::shared_ptr<T> upload(std::span<const T> values) const {
    const auto copy = array<T>(values.size());
    check(cudaMemcpyAsync(copy.get(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice,
                          stream_));
    return copy;
  }

 private:
  cudaMemPool_t pool_ = nullptr;
  cudaStream_t stream_ = nullptr;
};

void serve(const Gpu& gpu, const advgpu::CsrView& graph) {
  advgpu::Context context({
      .device = advgpu::Device::cuda,
      .stream = gpu.stream(),
      .allocator = {[&](std::size_t bytes, void*) { return gpu.allocate(bytes); },
                    [&](void* pointer, std::size_t, void*) { gpu.release(pointer); }},
  });
  const advgpu::SkipGramOptions options{.dim = 64};
  const auto buffer = gpu.array<float>(graph.nodes * options.dim);
  const advgpu::MatrixView<float> vectors{.data = buffer.get(),
                                          .rows = graph.nodes,
                                          .columns = options.dim,
                                          .memory = advgpu::Memory::device};
  advgpu::train(context, graph, options, {.vectors = vectors});

  const auto found =
      advgpu::neighbors(context, vectors, {.k = 1, .queries = std::vector<advgpu::NodeId>{0}});
  std::cout << "On " << context.name() << ", node 0 is nearest to " << found.nodes.row(0)[0]
            << '\n';
}

}  // namespace

int main() try {
  if (const std::string problem = advgpu::cuda_info().problem; !problem.empty()) {
    std::cout << "This example needs a GPU: " << problem << '\n';
    return 0;
  }
  const Gpu gpu;
  const advgpu::Graph source = advgpu::generate_planted({.nodes = 10'000}).graph;
  const auto offsets = gpu.upload(source.offsets());
  const auto neighbors = gpu.upload(source.neighbors());
  serve(gpu, {.nodes = source.node_count(),
              .offsets = offsets.get(),
              .neighbors = neighbors.get(),
              .memory = advgpu::Memory::device});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
