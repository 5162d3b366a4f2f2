#include <gmock/gmock.h>

#include "advgpu/context.hpp"
#include "advgpu/vector_files.hpp"
#include "tests/cli/command.hpp"

namespace advgpu::test {
namespace {

using ::testing::HasSubstr;

class TrainCommand : public CommandTest {
 protected:
  void SetUp() override {
    scratch.write("g.txt",
                  "# friends\nann bob 2\nbob cy 1\ncy ann 1\ncy dee 3\ndee eve 1\nfay fay 1\n");
  }
};

TEST_F(TrainCommand, WritesARowForEachNodeAndSaysWhatItDid) {
  const Outcome outcome = advgpu("train g.txt -o v.txt --context-out c.npy --dim 5 --q 2 --json");
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("--model node2vec --adversary advt --preset default --dim 5"));
  EXPECT_EQ(outcome.json()["options"]["p"], 1);
  EXPECT_EQ(outcome.json()["history"].size(), 10);
  const NamedVectors vectors = read_vectors(scratch / "v.txt");
  ASSERT_EQ(vectors.names.size(), 6);
  EXPECT_EQ(vectors.names[5], "fay");
  EXPECT_THAT(vectors.vectors.row(5), ::testing::Each(0));
  EXPECT_EQ(read_vectors(scratch / "c.npy").vectors.columns(), 5);

  const std::size_t flags = outcome.err.find("--model");
  ASSERT_EQ(advgpu("train g.txt -o again.txt " +
                   outcome.err.substr(flags, outcome.err.find('\n', flags) - flags))
                .exit_code,
            0);
  EXPECT_EQ(read_file(scratch / "again.txt"), read_file(scratch / "v.txt"));
}

TEST_F(TrainCommand, FreezesTheRowsOfEarlierVectorsOrACheckpoint) {
  ASSERT_EQ(advgpu("train g.txt -o old.txt --checkpoint old.model --dim 6").exit_code, 0);
  scratch.write("grown.txt", "zed ann 1\n" + read_file(scratch / "g.txt"));
  const NamedVectors old = read_vectors(scratch / "old.txt");
  for (const std::string init : {"old.txt", "old.model"}) {
    const Outcome outcome = advgpu("train grown.txt -o new.txt --freeze --init " + init);
    ASSERT_THAT(outcome.err, HasSubstr("earlier vectors for 5 of the nodes"));
    const NamedVectors grown = read_vectors(scratch / "new.txt");
    for (NodeId node = 0; node < 5; ++node) {
      EXPECT_THAT(grown.vectors.row(node + 1), ::testing::ElementsAreArray(old.vectors.row(node)));
    }
  }
  scratch.write("shrunk.txt", "ann bob\nbob cy\ncy dee\n");
  const Outcome shrunk = advgpu("train shrunk.txt -o new.txt --init old.txt --json");
  EXPECT_THAT(shrunk.err, HasSubstr("Dropped 2 of the earlier nodes"));
  EXPECT_EQ(shrunk.json()["dropped_nodes"], 2);
  EXPECT_THAT(advgpu("train grown.txt -o new.txt --init old.txt --dim 7").err,
              HasSubstr("6 dimensions, but --dim is 7"));
}

TEST_F(TrainCommand, AMistakeExitsWithTwoAndWritesNothing) {
  scratch.write("bad.txt", "a b 1\nb c 1\nc d heavy\n");
  const std::string graph = read_file(scratch / "g.txt");
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {"bad.txt -o v.txt", "bad.txt, line 3"},
           {"g.txt -o v.txt --epsilon 1", "epsilon has no effect"},
           {"g.txt -o v.txt --dim -4", "--dim: -4 is negative"},
           {"g.txt -o v.txt --dim 4294967304", "--dim must be from 1 to 1024"},
           {"g.txt -o v.txt --epochs 2 --clean-epochs 2", "--clean-epochs leaves no epoch"},
           {"g.txt -o v.txt --device tpu", "--device"},
           {"g.txt -o v.txt --device cuda:99", "cannot use CUDA"},
           {"g.txt -o v.txt --resume", "--checkpoint"},
           {"g.txt -o v.txt --checkpoint ./v.txt", "the same file"},
           {"g.txt -o v.npy --checkpoint v.names.txt", "the same file"},
           {"g.txt -o - --json", "both need stdout"},
           {"g.txt -o g.txt", "the same file"}}) {
    const Outcome outcome = advgpu("train " + arguments);
    EXPECT_EQ(outcome.exit_code, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_FALSE(std::filesystem::exists(scratch / "v.txt"));
  }
  EXPECT_EQ(read_file(scratch / "g.txt"), graph);
}

TEST_F(TrainCommand, AnUnwritablePlaceIsFoundBeforeTraining) {
  for (const char* arguments : {"-o none/v.txt", "-o v.txt --checkpoint none/m"}) {
    const Outcome outcome = advgpu(std::string("train g.txt ") + arguments);
    EXPECT_NE(outcome.exit_code, 0);
    EXPECT_THAT(outcome.err,
                ::testing::AllOf(HasSubstr("none/"), ::testing::Not(HasSubstr("Training"))));
  }
}

TEST_F(TrainCommand, ACheckpointThatCannotBeWrittenFailsTheRunButKeepsTheVectors) {
  for (const std::string model : {"line2", "gae"}) {
    const std::string run = "train g.txt --epochs 3 --dim 512 -o - --model " + model;
    // The limit on a file's size stops the checkpoint, and spares the vectors in their pipe.
    const Outcome outcome = advgpu(fmt::format(
        "--version >/dev/null; ( trap '' XFSZ; ulimit -f 8; '{}' {} --checkpoint m "
        "--checkpoint-every 2; echo exit $? >&2 ) | cat",
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("advgpu").string(), run));
    EXPECT_EQ(outcome.out, advgpu(run).out);
    EXPECT_THAT(outcome.err,
                ::testing::ContainsRegex("training goes on: .*the vectors were written, but "
                                         "the checkpoint was not: .*'m'.*exit 1"));
    EXPECT_FALSE(std::filesystem::exists(scratch / "m"));
  }
}

TEST_F(TrainCommand, BalancesWeightsUnlessToldOrInThePaperPreset) {
  scratch.write("heavy.txt", read_file(scratch / "g.txt") + "eve gus 1e9\n");
  for (const std::string model : {"deepwalk", "gae"}) {
    const std::string run = "train heavy.txt --epochs 3 --dim 4 --model " + model;
    const auto weights = [&](const std::string& flags) {
      return advgpu(fmt::format("{} --json {}", run, flags)).json()["options"]["weights"];
    };
    EXPECT_EQ(weights("-o balanced.txt --checkpoint m"), "balanced");
    EXPECT_EQ(weights("-o given.txt --weights as-given"), "as-given");
    EXPECT_EQ(weights("-o paper.txt --preset paper"), "as-given");
    EXPECT_NE(read_file(scratch / "balanced.txt"), read_file(scratch / "given.txt"));
    EXPECT_THAT(advgpu(run + " -o v.txt --checkpoint m --resume --weights as-given").err,
                HasSubstr("--weights balanced, not as-given"));
  }
}

TEST_F(TrainCommand, ResumesAfterASignalToTheSameBytes) {
  ASSERT_EQ(advgpu("generate planted -o p --nodes 300").exit_code, 0);
  const std::string run = "train p/edges.tsv --dim 8 --epochs 150 --threads 1 ";
  ASSERT_EQ(advgpu(run + "-o whole.txt").exit_code, 0);
  for (const std::string signal : {"TERM", "KILL"}) {
    const std::string resume = fmt::format("{0}-o {1}.txt --resume --checkpoint {1} ", run, signal);
    advgpu(
        fmt::format("{0}--checkpoint-every 1 & while [ ! -e {1} ] && kill -0 $!; do sleep 0.01; "
                    "done; kill -{1} $!; wait",
                    resume, signal));
    ASSERT_EQ(advgpu(resume).exit_code, 0);
    EXPECT_EQ(read_file(scratch / (signal + ".txt")), read_file(scratch / "whole.txt"));
  }
}

TEST_F(TrainCommand, AModelScoresLinksAndExplainsNodesByName) {
  ASSERT_EQ(
      advgpu("train g.txt -o v.txt --adversary iadvt --dim 8 --epochs 60 --checkpoint m").exit_code,
      0);
  scratch.write("pairs.txt", "ann bob\nbob ann\nann fay\n");
  const auto scores = advgpu("score m pairs.txt --json").json()["scores"];
  EXPECT_EQ(scores[0]["score"], scores[1]["score"]);
  EXPECT_NE(scores[0]["score"], 0);
  EXPECT_THAT(advgpu("score m pairs.txt").out, HasSubstr("ann\tfay\t-"));

  std::vector<std::string> neighbors;
  const auto explanation = advgpu("explain m --node ann --json").json();
  for (const auto& neighbor : explanation["neighbors"]) neighbors.push_back(neighbor["node"]);
  EXPECT_THAT(neighbors, ::testing::UnorderedElementsAre("bob", "cy", "dee", "eve"));
  EXPECT_THAT(advgpu("explain m --node zed").err, HasSubstr("no node named \"zed\""));
  ASSERT_EQ(advgpu("train g.txt -o v.txt --checkpoint m").exit_code, 0);
  EXPECT_THAT(advgpu("explain m --node ann").err, HasSubstr("--adversary iadvt"));
}

TEST_F(TrainCommand, WalksAreWrittenByNameAndEndAtDeadEnds) {
  scratch.write("path.csv", "source,target\nNew York,Oslo\nOslo,\"Paris, TX\"\n");
  EXPECT_THAT(advgpu("walk path.csv -o w.txt").err, HasSubstr("holds a space"));
  ASSERT_EQ(advgpu("walk path.csv -o w.csv --directed --walks-per-node 1").exit_code, 0);
  EXPECT_EQ(read_file(scratch / "w.csv"),
            "\"New York\",Oslo,\"Paris, TX\"\nOslo,\"Paris, TX\"\n\"Paris, TX\"\n");
  EXPECT_THAT(advgpu("walk g.txt -o - --length 2 --walks-per-node 2").out,
              ::testing::EndsWith("\neve dee\nfay\n"));
}

TEST_F(TrainCommand, DoctorChecksTheDeviceThatTrainingWouldUse) {
  const auto report = advgpu("doctor --json").json();
  EXPECT_EQ(report["ok"], true);
  EXPECT_EQ(report["device"], Context().name());
  EXPECT_EQ(report["checks"].size(), kKernelFamilyNames.size());
}

}  // namespace
}  // namespace advgpu::test
