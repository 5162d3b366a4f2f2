// On a card with a fault, a user gets the CPU's vectors and the reason, or an error.
#include "advgpu/autoencoder.hpp"
#include "advgpu/device_memory.hpp"
#include "advgpu/neighbors.hpp"
#include "advgpu/walks.hpp"
#include "tests/simt/device_memory.hpp"
#include "tests/simt/machine.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

using simulated::PlantedFault;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::vector<double> use_family(Context& context, KernelFamily family) {
  const Graph graph = kite(true, false);
  const auto flat = [](const auto& matrix) {
    return std::vector<double>(matrix.values().begin(), matrix.values().end());
  };
  switch (family) {
    case KernelFamily::samples: {
      Matrix<NodeId> walks(9, 10);
      random_walks(context, {}, PreparedGraph(context, graph), walks.view());
      return flat(walks);
    }
    case KernelFamily::tiles:
      return flat(train(context, graph, {.dim = 8, .epochs = 2}).vectors);
    case KernelFamily::pairs:
      return flat(
          train(context, graph, {.preset = Preset::paper, .dim = 8, .epochs = 1, .length = 6})
              .vectors);
    case KernelFamily::neighbors:
      return flat(neighbors(context, random_table(20, 8, 1).view(), {.k = 3}).distances);
    default:
      return flat(train(context, graph, AutoencoderOptions{.dim = 8, .epochs = 2}).vectors);
  }
}

std::vector<double> on_the_cpu(KernelFamily family) {
  Context cpu({.device = Device::cpu});
  return use_family(cpu, family);
}

/// An automatic context, and the lines that it has reported.
struct Automatic {
  std::vector<std::string> lines;
  Context context{{.on_fallback = [this](const std::string& line) { lines.push_back(line); }}};
};

struct CardFault {
  const char* name;
  KernelFamily family;
  const char* reason;
};

class FirstContactWithAFault : public ::testing::TestWithParam<CardFault> {};

TEST_P(FirstContactWithAFault, GivesTheCpusResultsAndOneLineOrElseAnError) {
  const auto [name, family, reason] = GetParam();
  const PlantedFault fault(name);
  {
    Automatic automatic;
    for (int call = 0; call < 2; ++call) {
      EXPECT_EQ(use_family(automatic.context, family), on_the_cpu(family));
    }
    EXPECT_THAT(automatic.lines, ElementsAre(HasSubstr(reason)));
    EXPECT_THAT(automatic.context.fallback(), StartsWith("Using the CPU, because "));
    EXPECT_THAT(automatic.context.name(), StartsWith("CPU"));
  }
  const PlantedFault again(name);
  const auto insist = [wanted = family] {
    Context context({.device = Device::cuda});
    use_family(context, wanted);
  };
  EXPECT_THAT(insist, throws<Error>(reason));
}

constexpr const char* kDiffers = "differ from the CPU's";

INSTANTIATE_TEST_SUITE_P(
    FirstContact, FirstContactWithAFault,
    ::testing::Values(CardFault{"old-driver", KernelFamily::tiles, "driver is too old"},
                      CardFault{"prohibited", KernelFamily::tiles, "prohibited compute mode"},
                      CardFault{"busy", KernelFamily::tiles, "busy"},
                      CardFault{"old-ptx", KernelFamily::tiles, "PTX"},
                      CardFault{"no-cublas", KernelFamily::autoencoders, "libcublas.so"},
                      CardFault{"no-cusparse", KernelFamily::autoencoders, "libcusparse.so"},
                      CardFault{"wrong-gemm", KernelFamily::autoencoders, kDiffers},
                      CardFault{"wrong-spmm", KernelFamily::autoencoders, kDiffers},
                      CardFault{"wrong-mma", KernelFamily::tiles, kDiffers},
                      CardFault{"wrong-mma", KernelFamily::autoencoders, kDiffers},
                      CardFault{"wrong-sort", KernelFamily::samples, kDiffers},
                      CardFault{"wrong-copy", KernelFamily::tiles, "self-check"},
                      CardFault{"skip:walks", KernelFamily::samples, kDiffers},
                      CardFault{"skip:tile_gradients", KernelFamily::tiles, "tiles"},
                      CardFault{"skip:tile_update", KernelFamily::tiles, "tiles"},
                      CardFault{"skip:pair_step", KernelFamily::pairs, "pairs"},
                      CardFault{"skip:neighbors", KernelFamily::neighbors, kDiffers},
                      CardFault{"skip:pair_lists", KernelFamily::autoencoders, "autoencoders"},
                      CardFault{"crash:tile_gradients", KernelFamily::tiles, "illegal memory"},
                      CardFault{"crash:all_pairs", KernelFamily::autoencoders, "illegal memory"}),
    [](const auto& fault) {
      std::string name =
          fault.param.name +
          ("_in_" + std::string(kKernelFamilyNames[static_cast<int>(fault.param.family)]));
      std::ranges::replace_if(
          name, [](char letter) { return letter == '-' || letter == ':'; }, '_');
      return name;
    });

TEST(FirstContact, ASoundCardIsUsedAndCheckedOnce) {
  Automatic automatic;
  for (std::size_t index = 0; index < kKernelFamilyNames.size(); ++index) {
    const auto family = static_cast<KernelFamily>(index);
    const std::vector<double> first = use_family(automatic.context, family);
    EXPECT_THAT(automatic.context.name(), StartsWith("cuda:0"));
    // The check's runs have more recorded rounds than the caller's has.
    Context unchecked({.device = Device::cuda, .self_check = false});
    const auto launches_of = [&](Context& context) {
      const long before = simulated::counts().graph_launches;
      EXPECT_EQ(use_family(context, family), first);
      return simulated::counts().graph_launches - before;
    };
    EXPECT_EQ(launches_of(automatic.context), launches_of(unchecked));
  }
  EXPECT_THAT(automatic.lines, ElementsAre());
}

TEST(FirstContact, AMachineWithNoCardSaysNothing) {
  const PlantedFault fault("no-card");
  const Automatic automatic;
  EXPECT_THAT(automatic.context.name(), StartsWith("CPU"));
  EXPECT_THAT(automatic.lines, ElementsAre());
}

TEST(FirstContact, AMissingLibraryLeavesTheOtherFamiliesOnTheCard) {
  const PlantedFault fault("no-cublas");
  Automatic automatic;
  use_family(automatic.context, KernelFamily::autoencoders);
  use_family(automatic.context, KernelFamily::tiles);
  EXPECT_THAT(automatic.context.name(), StartsWith("cuda:0"));
}

TEST(FirstContact, AfterACrashWhatHadPassedGoesToTheCpuToo) {
  const PlantedFault fault("crash:tile_update");
  Automatic automatic;
  use_family(automatic.context, KernelFamily::neighbors);
  use_family(automatic.context, KernelFamily::tiles);
  EXPECT_EQ(use_family(automatic.context, KernelFamily::neighbors),
            on_the_cpu(KernelFamily::neighbors));
}

TEST(FirstContact, TheCpuStillTakesDeviceMemoryWhenItTakesOver) {
  const PlantedFault fault("wrong-mma");
  const Graph graph = kite(true, false);
  Matrix<float> vectors(graph.node_count(), 8);
  const std::size_t bytes = vectors.values().size_bytes();
  const std::shared_ptr<void> memory = allocate_on_device(0, bytes);
  Automatic automatic;
  train(automatic.context, graph, {.dim = 8, .epochs = 2},
        {.vectors = {static_cast<float*>(memory.get()), vectors.rows(), 8, 8, Memory::device}});
  copy_on_device(0, vectors.values().data(), memory.get(), bytes);
  EXPECT_THAT(vectors.values(), ::testing::ElementsAreArray(on_the_cpu(KernelFamily::tiles)));
  EXPECT_EQ(automatic.context.memory(), Memory::device);
}

TEST(FirstContact, ADeviceAllocatorIsNotUsedForTheCpu) {
  for (const char* name : {"busy", "prohibited", "old-driver"}) {
    const PlantedFault fault(name);
    const auto allocate = [](std::size_t, void*) -> void* { return nullptr; };
    Context context({.allocator = {allocate, [](void*, std::size_t, void*) {}}});
    EXPECT_EQ(use_family(context, KernelFamily::tiles), on_the_cpu(KernelFamily::tiles)) << name;
  }
}

TEST(FirstContact, EachFamilyThatFailsIsReported) {
  const PlantedFault fault("wrong-mma");
  Automatic automatic;
  use_family(automatic.context, KernelFamily::autoencoders);
  use_family(automatic.context, KernelFamily::tiles);
  EXPECT_THAT(automatic.lines, ElementsAre(HasSubstr("autoencoders"), HasSubstr("tiles")));
}

TEST(FirstContact, AFullCardIsTriedAgainLater) {
  Automatic automatic;
  std::shared_ptr<void> all = allocate_on_device(0, simulated::free_device_bytes());
  EXPECT_EQ(use_family(automatic.context, KernelFamily::neighbors),
            on_the_cpu(KernelFamily::neighbors));
  EXPECT_THAT(automatic.lines, ElementsAre(HasSubstr("cannot allocate")));
  all.reset();
  use_family(automatic.context, KernelFamily::neighbors);
  EXPECT_THAT(automatic.context.name(), StartsWith("cuda:0"));
}

}  // namespace
}  // namespace advgpu::test
