// tests/report checks the page itself, in a browser.
#include <gmock/gmock.h>

#include "advgpu/vector_files.hpp"
#include "tests/cli/command.hpp"

namespace advgpu::test {
namespace {

using ReportCommand = CommandTest;
using ::testing::HasSubstr;

TEST_F(ReportCommand, ASampledMapSaysSoAndStillExportsEveryNode) {
  scratch.write("v.txt", "4 2\na 1 0\nb 4 1\nc 0 1\nlone 0 0\n");
  const Outcome outcome =
      advgpu("report v.txt -o r.html --coordinates xy.csv --max-nodes 2 --node lone --json");
  EXPECT_EQ(outcome.json(), nlohmann::json({{"nodes", 4}, {"mapped", 2}}));
  EXPECT_THAT(outcome.err, HasSubstr("2 of 4 nodes"));
  EXPECT_THAT(read_file(scratch / "r.html"), HasSubstr("\"lone\"]"));
  const NamedVectors points = read_vectors(scratch / "xy.csv");
  EXPECT_EQ(points.names, read_vectors(scratch / "v.txt").names);
  EXPECT_EQ(points.vectors.columns(), 2);
}

TEST_F(ReportCommand, NamesTheCauseAndKeepsFilesAsTheyWere) {
  const std::string vectors = "2 1\n=1+1 1\nb 2\n";
  scratch.write("v.txt", vectors);
  scratch.write("r.html", "earlier");
  scratch.write("edges.tsv", "a\tb\nb\tc\nc\td\n");
  ASSERT_EQ(advgpu("train edges.tsv -o w.txt --dim 4 --checkpoint other.model").exit_code, 0);
  for (const auto& [flags, cause] : {std::pair{"-o ./v.txt", "the same file"},
                                     {"-o r.html --coordinates v.txt", "the same file"},
                                     {"-o r.html --coordinates xy.pdf", "format"},
                                     {"-o r.html --node c", "no node 'c'"},
                                     {"-o r.html --labels absent.tsv", "absent.tsv"},
                                     {"-o r.html --checkpoint other.model", "another graph"},
                                     {"-o - --json", "stdout"}}) {
    const Outcome outcome = advgpu(std::string("report v.txt ") + flags);
    EXPECT_EQ(outcome.exit_code, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_EQ(read_file(scratch / "v.txt"), vectors);
  EXPECT_EQ(read_file(scratch / "r.html"), "earlier");
}

}  // namespace
}  // namespace advgpu::test
