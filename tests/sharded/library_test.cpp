// The C++ calls, in a program that starts MPI itself. Three workers run every test at once, so no
// test may return early on only some of them.
#include <gmock/gmock.h>
#include <mpi.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "advgpu/generate.hpp"
#include "advgpu/train.hpp"
#include "advgpu/vector_files.hpp"
#include "advgpu/workers.hpp"
#include "host/src/shard/worker_group.hpp"
#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class ShardedLibrary : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  static void TearDownTestSuite() { MPI_Finalize(); }

  void expect_rows_of_plain_run(const Model& share) {
    const Model plain = train(context_, graph_, options_);
    EXPECT_EQ(share.history, plain.history);
    EXPECT_GT(share.vectors.rows(), 0U);
    EXPECT_TRUE(std::ranges::equal(share.vectors.values(),
                                   plain.vectors.values().subspan(share.first_node * options_.dim,
                                                                  share.vectors.values().size())));
  }

  Workers world_;
  Context context_{world_.share_machine({.device = Device::cpu})};
  Graph graph_ = generate_planted({.nodes = 1600, .mean_degree = 6}).graph;
  SkipGramOptions options_{.dim = 32, .epochs = 2, .length = 8};
};

TEST_F(ShardedLibrary, TrainsOnTheCallersCommunicatorAndLeavesItsMessagesAlone) {
  // Two workers make one run in reversed order, and the third makes another.
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_.index() / 2, -world_.index(), &part);
  int received = -1;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, part, &pending);
  {
    Workers workers(part);
    EXPECT_EQ(workers.count(), world_.index() < 2 ? 2 : 1);
    const Model share = train(context_, graph_.view(), options_, {.workers = &workers});
    expect_rows_of_plain_run(share);
    EXPECT_EQ(share.first_node != 0, world_.index() == 0);
    EXPECT_EQ(share.vectors.rows(), graph_.node_count() / workers.count());
    const int sent = 7;
    MPI_Send(&sent, 1, MPI_INT, workers.index(), 0, part);
  }
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, 7);
  MPI_Comm_free(&part);
}

TEST_F(ShardedLibrary, OneWorkerStopsAllWithinAnEpochAndTheyResume) {
  const Scratch scratch;
  options_.epochs = 1;
  options_.start = Start::random;
  options_.length = 200;  // An epoch then takes several rounds.
  options_.dim = 8;
  context_ = Context({.device = Device::cpu, .threads = 1});
  TrainControl control{.checkpoint = world_.group().meet(scratch / "model").front(),
                       .workers = &world_};
  control.progress = [&](const Progress& progress) {
    return world_.index() != 2 || progress.fraction == 0;
  };
  EXPECT_THROW(train(context_, graph_, options_, control), Cancelled);

  control.resume = true;
  double resumed_at = -1;
  control.progress = [&](const Progress& progress) {
    if (resumed_at < 0) resumed_at = progress.fraction;
    return true;
  };
  expect_rows_of_plain_run(train(context_, graph_, options_, control));
  EXPECT_THAT(resumed_at, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(1)));
}

TEST_F(ShardedLibrary, OneWorkersFaultIsThrownOnAllAndTheyCanGoOn) {
  SkipGramOptions wrong = options_;
  if (world_.index() == 1) wrong.dim = 0;
  EXPECT_THAT([&] { train(context_, graph_, wrong, {.workers = &world_}); },
              ThrowsMessage<OptionError>(HasSubstr("worker 1: dim")));

  TrainControl control{.workers = &world_};
  control.progress = [&](const Progress& progress) {
    if (world_.index() == 2 && !progress.history.empty())
      throw std::runtime_error("the log is full");
    return true;
  };
  EXPECT_THAT([&] { train(context_, graph_, options_, control); },
              ThrowsMessage<Error>(HasSubstr("worker 2: the log is full")));
  EXPECT_FALSE(world_.is_stranded());

  Model share = train(context_, graph_, options_, {.workers = &world_});
  expect_rows_of_plain_run(share);
  const Scratch scratch;
  VectorWriter writer(scratch / "v.txt", graph_.names(), &world_);
  if (world_.index() == 1) share.vectors.row(0)[0] = std::numeric_limits<float>::infinity();
  EXPECT_THAT([&] { writer.write(share.vectors.view()); },
              ThrowsMessage<InputError>(HasSubstr("is not finite")));
  EXPECT_FALSE(std::filesystem::exists(scratch / "v.txt"));
}

TEST_F(ShardedLibrary, ACheckpointThatFailsPartWayLosesNoWorkersRows) {
  const Scratch scratch;
  // The limit is met within the context rows that worker 1 sends.
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit limited{graph_.node_count() * options_.dim * sizeof(float) * 3 / 2, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &limited);
  int failed_saves = 0;
  Model share;
  try {
    train(context_, graph_, options_,
          {.checkpoint = scratch / "model",
           .checkpoint_every = 1,
           .save_failed = [&](const OutputError& /*error*/) { ++failed_saves; },
           .workers = &world_});
  } catch (const CheckpointError<Model>& error) {
    share = std::move(error.model());
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(failed_saves, 1);
  expect_rows_of_plain_run(share);
  EXPECT_FALSE(std::filesystem::exists(scratch / "model"));
  EXPECT_FALSE(world_.is_stranded());
}

TEST_F(ShardedLibrary, AWorkersMemoryGrowsOnlyWithItsShareOfTheTables) {
  constexpr std::uint32_t kDim = 192;
  constexpr std::size_t kNodes = 49152;  // From here on, the workspace has its full size.
  const auto peak_with = [&](std::size_t nodes) {
    std::uint64_t held = 0;
    std::uint64_t peak = 0;
    const auto allocate = [&](std::size_t bytes, void* /*stream*/) {
      peak = std::max(peak, held += bytes);
      return std::aligned_alloc(256, kernels::round_up(bytes, 256));
    };
    const auto release = [&](void* pointer, std::size_t bytes, void* /*stream*/) {
      held -= bytes;
      std::free(pointer);
    };
    Context counting({.device = Device::cpu, .threads = 1, .allocator = {allocate, release}});
    const Graph graph = generate_planted({.nodes = nodes, .mean_degree = 4}).graph;
    // A run has allocated all that it needs by its first report.
    const TrainControl stopped{.progress = [](const Progress& /*progress*/) { return false; },
                               .workers = &world_};
    EXPECT_THROW(train(counting, graph, {.dim = kDim, .batch = 16}, stopped), Cancelled);
    return static_cast<double>(peak);
  };
  const double smaller = peak_with(kNodes);
  const double growth = peak_with(2 * kNodes) - smaller;
  const double share = 8.0 * kNodes * kDim / 3;
  EXPECT_GT(growth, share);
  EXPECT_LT(growth, 1.3 * share);
}

TEST_F(ShardedLibrary, AMessageMayHaveMoreBytesThanAnIntCounts) {
  constexpr std::size_t kBytes = (std::size_t{1} << 31) + 4099;
  constexpr std::size_t kSpacing = (std::size_t{1} << 26) + 1;
  // Pages that are never written take no memory.
  void* const pages =
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  madvise(pages, kBytes, world_.index() == 0 ? MADV_NORMAL : MADV_HUGEPAGE);
  auto* const bytes = static_cast<unsigned char*>(pages);
  const auto mark = [&](std::size_t index) -> unsigned char& {
    return bytes[kBytes - 1 - index * kSpacing];
  };
  if (world_.index() == 0) {
    for (std::size_t index = 0; index < kBytes / kSpacing; ++index)
      mark(index) = static_cast<unsigned char>(index + 1);
    world_.group().exchange(Memory::host, {{1, bytes, kBytes}}, {});
  } else if (world_.index() == 1) {
    world_.group().exchange(Memory::host, {}, {{0, bytes, kBytes}});
    for (std::size_t index = 0; index < kBytes / kSpacing; ++index)
      EXPECT_EQ(mark(index), index + 1);
  }
  munmap(pages, kBytes);
  EXPECT_GT(world_.bytes_exchanged(), kBytes);
}

}  // namespace
}  // namespace advgpu::test
