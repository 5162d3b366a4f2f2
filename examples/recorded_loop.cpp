// A training step is captured once in the program's own CUDA graph, and then replayed. Each replay
// draws the next tiles and lowers the rate, because the plans keep their place on the device.
#include <cuda_runtime_api.h>

#include <advgpu/generate.hpp>
#include <advgpu/tiles.hpp>
#include <iostream>
#include <memory>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

constexpr std::size_t kNodes = 10'000;
constexpr std::size_t kDim = 100;
constexpr std::size_t kBatch = 250;
constexpr std::size_t kEpochs = 5;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// A copy of a matrix in device memory.
template <typename T>
class DeviceMatrix {
 public:
  explicit DeviceMatrix(const advgpu::Matrix<T>& matrix) {
    void* pointer = nullptr;
    check(cudaMalloc(&pointer, matrix.values().size_bytes()));
    memory_.reset(pointer, cudaFree);
    check(cudaMemcpy(pointer, matrix.values().data(), matrix.values().size_bytes(),
                     cudaMemcpyHostToDevice));
    view = {.data = static_cast<T*>(pointer),
            .rows = matrix.rows(),
            .columns = matrix.columns(),
            .memory = advgpu::Memory::device};
  }

  advgpu::MatrixView<T> view;

 private:
  std::shared_ptr<void> memory_;
};

advgpu::Matrix<float> random_rows() {
  advgpu::Matrix<float> rows(kNodes, kDim);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> start(-0.01F, 0.01F);
  for (float& value : rows.values()) value = start(random);
  return rows;
}

void train_on(cudaStream_t stream) {
  advgpu::Context context({.device = advgpu::Device::cuda, .stream = stream});
  const advgpu::Graph graph = advgpu::generate_planted({.nodes = kNodes}).graph;
  const advgpu::PreparedGraph prepared(context, graph);
  const DeviceMatrix targets(random_rows());
  const DeviceMatrix<float> contexts({kNodes, kDim});
  const DeviceMatrix<float> target_squares({kNodes, 1});
  const DeviceMatrix<float> context_squares({kNodes, 1});
  const DeviceMatrix<advgpu::NodeId> tiles({kBatch, advgpu::kTileColumns});

  advgpu::SampleTilesPlan sampler(context, {}, prepared);
  advgpu::TileStepPlan step(context, {}, {.rate = 0.1F, .steps = kEpochs * kNodes / kBatch},
                            {.nodes = kNodes, .dim = kDim, .batch = kBatch});

  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  sampler.run(tiles.view);
  step.run(tiles.view, {targets.view, contexts.view}, {target_squares.view, context_squares.view});
  cudaGraph_t recording = nullptr;
  check(cudaStreamEndCapture(stream, &recording));
  cudaGraphExec_t replay = nullptr;
  check(cudaGraphInstantiateWithFlags(&replay, recording, 0));

  std::vector<double> losses;
  for (std::size_t epoch = 0; epoch < kEpochs; ++epoch) {
    step.set_adversary(0.2F, epoch == 0 ? 0 : 1);
    for (std::size_t walk = 0; walk < kNodes; walk += kBatch)
      check(cudaGraphLaunch(replay, stream));
    const advgpu::Loss loss = step.loss();
    losses.push_back(loss.clean / loss.pairs);
  }
  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(recording));
  std::cout << "On " << context.name() << ", the loss went from " << losses.front() << " to "
            << losses.back() << '\n';
}

}  // namespace

int main() try {
  if (const std::string problem = advgpu::cuda_info().problem; !problem.empty()) {
    std::cout << "This example needs a GPU: " << problem << '\n';
    return 0;
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  train_on(stream);
  check(cudaStreamDestroy(stream));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
