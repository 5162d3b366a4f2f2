#include <gmock/gmock.h>

#include <sstream>

#include "tests/cli/command.hpp"

namespace advgpu::test {
namespace {

using ::testing::HasSubstr;

class Bipartite : public CommandTest {
 protected:
  /// Users 1 to 20 rate the films of their own parity among 1 to 30.
  void SetUp() override {
    std::string text = "userId,movieId,rating,timestamp\n";
    for (int user = 1; user <= 20; ++user) {
      for (int film = 2 - user % 2; film <= 30; film += 2) {
        if ((user + film) % 7 != 0) text += fmt::format("{},{},4,964982703\n", user, film);
      }
    }
    scratch.write("ratings.csv", text);
  }

  void expect_pairs_across_the_sides(const std::string& folder) const {
    for (const char* name : {"test-pos.tsv", "test-neg.tsv", "train-neg.tsv"}) {
      std::istringstream rows(read_file(scratch / folder / name));
      int count = 0;
      for (std::string row; std::getline(rows, row); ++count) {
        EXPECT_THAT(row, ::testing::MatchesRegex("left:[0-9]+\tright:[0-9]+(\t4)?")) << folder;
      }
      EXPECT_GT(count, 20);
    }
  }
};

TEST_F(Bipartite, ASplitAndASplitOfThatDrawAcrossTheSides) {
  ASSERT_EQ(advgpu("split ratings.csv -o a").exit_code, 0);
  expect_pairs_across_the_sides("a");
  for (const char* flag : {"", "--bipartite"}) {
    EXPECT_EQ(advgpu(fmt::format("split a/train.tsv -o b --json {}", flag)).json()["nodes"], 50);
    expect_pairs_across_the_sides("b");
  }
  EXPECT_THAT(advgpu("split ratings.csv -o c --negative-ratio 20").err,
              HasSubstr("too few non-edges: 342"));
}

TEST_F(Bipartite, PairsAndLabelsMayLeaveOutTheSide) {
  ASSERT_EQ(advgpu("train ratings.csv --dim 8 -o v.txt --checkpoint m").exit_code, 0);
  scratch.write("full", "left:3\tright:25\n");
  const std::string scored = advgpu("score m full").out;
  EXPECT_THAT(scored, HasSubstr("left:3\tright:25\t"));
  scratch.write("bare", "3,25\n");
  EXPECT_EQ(advgpu("score m bare").out, scored);
  scratch.write("swapped", "movieId,userId\n25,3\n");
  EXPECT_THAT(advgpu("score m swapped").out, HasSubstr("right:25\tleft:3\t"));

  std::string labels;
  for (int film = 1; film <= 30; ++film) labels += fmt::format("{},kind{}\n", film, film % 2);
  scratch.write("labels", labels);
  EXPECT_THAT(advgpu("eval cluster v.txt labels").err, HasSubstr("both sides have a node '1'"));
  for (const auto& [header, nodes] :
       {std::pair("item,label\n", 30), std::pair("movieId,genre\n", 30),
        std::pair("user,label\n", 20)}) {
    scratch.write("labels", header + labels);
    const auto scores = advgpu("eval cluster v.txt labels --json").json();
    EXPECT_EQ(scores["nodes"], nodes);
    EXPECT_EQ(scores["accuracy"], 100);
  }
}

}  // namespace
}  // namespace advgpu::test
