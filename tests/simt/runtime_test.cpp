// How the library treats the CUDA runtime and the vendor's libraries in a program that uses them
// too.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "advgpu/autoencoder.hpp"
#include "advgpu/device_memory.hpp"
#include "advgpu/generate.hpp"
#include "advgpu/tiles.hpp"
#include "kernels/cuda/policy.hpp"
#include "kernels/layers.hpp"
#include "tests/simt/device_memory.hpp"
#include "tests/simt/machine.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

using simulated::counts;
using simulated::PlantedFault;

Context unchecked_gpu(int index = 0) {
  return Context({.device = Device::cuda, .device_index = index, .self_check = false});
}

/// Between them, these use every kind of call: the sort, recordings, cuBLAS and cuSPARSE.
std::vector<float> train_all_kinds(Context& context) {
  const Graph graph = kite(true, false);
  std::vector<float> values;
  const auto keep = [&](const Matrix<float>& vectors) {
    values.insert(values.end(), vectors.values().begin(), vectors.values().end());
  };
  keep(train(context, graph, {.dim = 4, .epochs = 2}).vectors);
  keep(train(context, graph,
             {.preset = Preset::paper, .dim = 4, .epochs = 1, .window = 1, .length = 2})
           .vectors);
  keep(train(context, graph, AutoencoderOptions{.preset = Preset::paper, .epochs = 2, .walks = 2})
           .vectors);
  return values;
}

CUcontext thread_context() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

TEST(Runtime, TheSecondDeviceNeverOpensTheFirst) {
  cuCtxSetCurrent(nullptr);
  const auto before = counts().bindings;
  {
    Context context = unchecked_gpu(1);
    train_all_kinds(context);
    const float written = 7;
    float read = 0;
    const std::shared_ptr<void> memory = allocate_on_device(1, sizeof(float));
    copy_on_device(1, memory.get(), &written, sizeof(float));
    copy_on_device(1, &read, memory.get(), sizeof(float));
    EXPECT_EQ(read, written);
  }
  EXPECT_EQ(counts().bindings[0], before[0]);
  EXPECT_GT(counts().bindings[1], before[1]);
  EXPECT_EQ(thread_context(), nullptr);
}

TEST(Runtime, TheProgramsOwnContextIsPutBack) {
  CUctx_st own{0};
  cuCtxSetCurrent(&own);
  for (const int device : {0, 1}) {
    Context context = unchecked_gpu(device);
    train_all_kinds(context);
  }
  EXPECT_EQ(thread_context(), &own);
  cuCtxSetCurrent(nullptr);
}

TEST(Runtime, TwoDevicesTakeTurnsOnOneThread) {
  Context first = unchecked_gpu(0);
  Context second = unchecked_gpu(1);
  const std::vector<float> expected = train_all_kinds(first);
  EXPECT_EQ(train_all_kinds(second), expected);
  EXPECT_EQ(train_all_kinds(first), expected);
}

TEST(Runtime, NothingWaitsForTheWholeDeviceAndHandlesAreUsedAgain) {
  const long syncs = counts().device_syncs;
  const auto use_a_context = [] {
    Context context = unchecked_gpu();
    train_all_kinds(context);
    return counts().vendor_handles;
  };
  const long handles = use_a_context();
  EXPECT_EQ(use_a_context(), handles);
  EXPECT_EQ(counts().device_syncs, syncs);
}

TEST(Runtime, WorkRunsUnrecordedIfAnotherThreadSpoilsItsRecording) {
  Context context = unchecked_gpu();
  const long at_first = counts().graph_launches;
  const std::vector<float> expected = train_all_kinds(context);
  const long launches = counts().graph_launches;
  EXPECT_GT(launches, at_first);
  const PlantedFault fault("foreign-sync");
  EXPECT_EQ(train_all_kinds(context), expected);
  EXPECT_EQ(counts().graph_launches, launches);
}

TEST(Runtime, WhatThePoolKeepsCountsAsFree) {
  const PlantedFault fault("greedy-pool");
  Context context = unchecked_gpu();
  const std::size_t nearly_all = simulated::free_device_bytes() - 4096;
  context.backend().release(context.backend().allocate(nearly_all), nearly_all);
  EXPECT_EQ(context.backend().free_device_bytes(), nearly_all + 4096);
  EXPECT_NO_THROW(train_all_kinds(context));
}

TEST(Runtime, ARunsSparseProductsShareOneWorkspaceOfTheLargestSizeAskedFor) {
  const Graph graph = generate_planted({.nodes = 100, .communities = 2}).graph;
  Context context = unchecked_gpu();
  counts().sparse_workspaces.clear();
  // The stand-in asks for more with wider rows, and refuses a workspace that is too small.
  train(context, graph,
        AutoencoderOptions{
            .model = Autoencoder::vgae, .dim = 8, .epochs = 1, .decoder = Decoder::sampled});
  EXPECT_EQ(counts().sparse_workspaces.size(), 1);
}

TEST(Runtime, AWorkspaceThatIsRecordedSurvivesALargerProduct) {
  const Graph graph = kite(true, false);
  Context context = unchecked_gpu();
  const AutoencoderOptions options{.model = Autoencoder::gae, .dim = 8, .epochs = 12};
  const PreparedGraph prepared(context, graph);
  TablePair wide = TablePair::random(graph.node_count(), 512);
  const auto propagate_meanwhile = [&](const auto& /*options*/, const auto& history) {
    if (!history.empty()) propagate(context, prepared, wide.target.view(), wide.context.view());
    return true;
  };
  EXPECT_TRUE(same_bytes(train(context, graph, options, {}, {propagate_meanwhile}).vectors,
                         train(context, graph, options).vectors));
}

// PyTorch captures this way: on a stream that it makes when the plans exist already.
TEST(Runtime, PlansAreCapturedOnAnyStreamOfTheCaller) {
  const Graph graph = kite(true, false);
  Context context = unchecked_gpu();
  const PreparedGraph prepared(context, graph);
  SampleTilesPlan sampler(context, {}, prepared);
  const auto tiles = kernels::Buffer<NodeId>(context.backend(), 5 * kTileColumns);

  cudaSetDevice(0);
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  void* const own_stream = context.use_stream(stream);
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), cudaSuccess);
  sampler.run({tiles.data(), 5, kTileColumns, kTileColumns, Memory::device});
  cudaGraph_t recording = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &recording), cudaSuccess);
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaGraphInstantiateWithFlags(&replay, recording, 0), cudaSuccess);
  // Two runs take the nine walks of an epoch, so the fourth ends the second epoch.
  for (int run = 0; run < 4; ++run) ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);

  Matrix<NodeId> expected(5, kTileColumns);
  Context cpu({.device = Device::cpu});
  sample_tiles(cpu, {.epoch = 1, .first_walk = 5}, {cpu, graph}, expected.view());
  EXPECT_THAT(tiles.to_host(), ::testing::ElementsAreArray(expected.values()));
  EXPECT_EQ(context.use_stream(own_stream), stream);
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(recording);
  cudaStreamDestroy(stream);
  cuCtxSetCurrent(nullptr);
}

TEST(Runtime, OverlappedRoundsUseASecondStream) {
  const Graph graph = generate_planted({.nodes = 30, .mean_degree = 4}).graph;
  const SkipGramOptions options{.dim = 8, .epochs = 2, .batch = 5};
  Context context = unchecked_gpu();
  const Matrix<float> expected = train(context, graph, options).vectors;
  const long waits = counts().stream_waits;
  kernels::cuda::launch_policy(context.backend()) = {.round_walks = 10, .overlap_rounds = 1};
  EXPECT_TRUE(same_bytes(train(context, graph, options).vectors, expected));
  // Each of the six rounds but the last forks the stream and joins it again.
  EXPECT_EQ(counts().stream_waits - waits, 2 * 5);
}

}  // namespace
}  // namespace advgpu::test
