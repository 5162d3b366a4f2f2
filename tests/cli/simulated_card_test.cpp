// The command itself on the CUDA back end, with the simulator's library in place of the real one.
#include <gmock/gmock.h>

#include "tests/cli/command.hpp"

namespace advgpu::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// NOLINTBEGIN(concurrency-mt-unsafe): these tests have one thread.
class SimulatedCard : public CommandTest {
 protected:
  SimulatedCard() {
    const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    const char* const earlier = std::getenv("LD_LIBRARY_PATH");
    earlier_path_ = earlier != nullptr ? earlier : "";
    setenv("LD_LIBRARY_PATH", (build / "simulated").c_str(), 1);
    advgpu("generate planted -o . --nodes 80 --communities 2 --degree 8");
  }

  ~SimulatedCard() override {
    setenv("LD_LIBRARY_PATH", earlier_path_.c_str(), 1);
    plant("");
  }

  static void plant(const char* fault) { setenv("ADVGPU_SIMT_FAULT", fault, 1); }

 private:
  std::string earlier_path_;
};
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(SimulatedCard, TrainingUsesItByDefaultAndFindsTheCommunities) {
  const Outcome run = advgpu("train edges.tsv -o gpu.txt --dim 16 --epochs 4 --json");
  EXPECT_EQ(run.json()["device"], "cuda:0 (simulated)");
  EXPECT_THAT(run.err, Not(HasSubstr("Using the CPU")));
  EXPECT_GT(advgpu("eval cluster gpu.txt labels.tsv --json").json()["accuracy"], 95);
}

TEST_F(SimulatedCard, AFaultyOneGivesTheCpusVectorsAndTheReason) {
  for (const auto& [fault, model] :
       {std::pair{"wrong-mma", "deepwalk"}, {"busy", "deepwalk"}, {"no-cublas", "gae"}}) {
    plant(fault);
    const std::string train = fmt::format("train edges.tsv --dim 16 --epochs 2 --model {}", model);
    const Outcome run = advgpu(train + " -o auto.txt");
    EXPECT_EQ(run.exit_code, 0) << run.err;
    EXPECT_THAT(run.err, ContainsRegex("Using the CPU, because [^\n]*\n(.*\n)?Training .* on CPU"));
    advgpu(train + " -o cpu.txt --device cpu");
    EXPECT_EQ(read_file(scratch / "auto.txt"), read_file(scratch / "cpu.txt")) << fault;

    EXPECT_EQ(advgpu(train + " -o cuda.txt --device cuda").exit_code, 1) << fault;
    EXPECT_FALSE(std::filesystem::exists(scratch / "cuda.txt"));
  }
}

TEST_F(SimulatedCard, DoctorGoesOnAfterACheckFails) {
  plant("skip:tile_gradients");
  const Outcome run = advgpu("doctor");
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.out, ContainsRegex("samples +ok.*tiles +FAILED: .*pairs +ok.*autoencoders +ok"));
}

TEST_F(SimulatedCard, DoctorPrintsItsHeaderWhenTheCardCannotBeOpened) {
  plant("busy");
  const Outcome run = advgpu("doctor --device cuda");
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.out, StartsWith("advgpu "));
  EXPECT_THAT(run.err, HasSubstr("busy"));
  EXPECT_THAT(advgpu("doctor --json").json()["gpu_problem"].get<std::string>(), HasSubstr("busy"));
}

}  // namespace
}  // namespace advgpu::test
