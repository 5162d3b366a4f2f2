#include <gmock/gmock.h>

#include "tests/cli/command.hpp"

namespace advgpu::test {
namespace {

using NeighborsCommand = CommandTest;
using ::testing::HasSubstr;

TEST_F(NeighborsCommand, ListsTheNearestByName) {
  scratch.write("v.txt", "4 2\n007 1 0\n7 4 0\n[a,b] 0 1\nfar -2 0\n");
  EXPECT_EQ(advgpu("neighbors --node 007 v.txt").out,
            "node\trank\tneighbor\tdistance\n007\t1\t7\t0\n007\t2\t[a,b]\t1\n007\t3\tfar\t2\n");
  ASSERT_EQ(advgpu("neighbors - -k 1 -o n.csv <v.txt").exit_code, 0);
  EXPECT_EQ(read_file(scratch / "n.csv"),
            "node,rank,neighbor,distance\n007,1,7,0\n7,1,007,0\n\"[a,b]\",1,007,1\n"
            "far,1,\"[a,b]\",1\n");

  const auto found = advgpu("neighbors v.txt --node 7 --node '[a,b]' --metric l2 --json").json();
  EXPECT_EQ(found["metric"], "l2");
  ASSERT_EQ(found["nodes"].size(), 2);
  EXPECT_EQ(found["nodes"][1]["node"], "[a,b]");
  EXPECT_EQ(found["nodes"][0]["neighbors"].size(), 3);
  EXPECT_EQ(found["nodes"][0]["neighbors"][0], nlohmann::json({{"node", "007"}, {"distance", 3}}));
}

TEST_F(NeighborsCommand, ANodeWithoutEdgesNeitherIsNorHasANeighbour) {
  scratch.write("v.txt", "4 2\nlone 0 0\na 1 0\nb -1 0\nalone 0 0\n");
  for (const std::string metric : {"cosine", "l2"}) {
    const Outcome outcome = advgpu("neighbors v.txt --metric " + metric);
    EXPECT_EQ(outcome.out, "node\trank\tneighbor\tdistance\na\t1\tb\t2\nb\t1\ta\t2\n");
    EXPECT_THAT(outcome.err, HasSubstr("Left out 2 nodes"));
  }
  EXPECT_EQ(advgpu("neighbors v.txt --node lone --json").json()["nodes"][0]["neighbors"],
            nlohmann::json::array());
}

TEST_F(NeighborsCommand, LooksAmongOneSideOrListedNodesForAnyVector) {
  scratch.write("v.csv", "node,x\nleft:1,1\nleft:2,2\nright:1,4\nright:New York,8\n");
  const auto rows = [&](const std::string& flags) {
    const Outcome outcome = advgpu("neighbors v.csv --metric l2 -k 1000 " + flags);
    return outcome.out.substr(outcome.out.find('\n') + 1) + outcome.err;
  };
  EXPECT_EQ(rows("--node right:1 --side left"), "right:1\t1\tleft:2\t2\nright:1\t2\tleft:1\t3\n");
  for (const char* list : {"New York\nright:1\n", "price,item\n3,1\n4,New York\n"}) {
    scratch.write("list", list);
    EXPECT_THAT(
        rows("--node 2 --among list"),
        ::testing::MatchesRegex("left:2\t1\tright:1\t2\nleft:2\t2\t.?right:New York.?\t6\n"));
  }
  scratch.write("list", "left:1,left:2\n");
  EXPECT_THAT(rows("--among list"), HasSubstr("one node on each line"));
  scratch.write("q.txt", "2 1\nnew 1.5\nleft:2 2\n");
  EXPECT_EQ(
      rows("--queries q.txt --side left"),
      "new\t1\tleft:1\t0.5\nnew\t2\tleft:2\t0.5\nleft:2\t1\tleft:2\t0\nleft:2\t2\tleft:1\t1\n");
}

TEST_F(NeighborsCommand, NamesTheCauseAndKeepsFilesAsTheyWere) {
  const std::string vectors = "2 1\n=1+1 1\nb 2\n";
  scratch.write("v.txt", vectors);
  for (const auto& [flags, cause] : {std::pair{"--node c -o n.tsv", "no node 'c'"},
                                     {"-k 1025", "-k"},
                                     {"--side left", "--bipartite"},
                                     {"--among v.txt", "is unknown"},
                                     {"--metric dot", "--metric"},
                                     {"--json -o ./v.txt", "the same file"}}) {
    const Outcome outcome = advgpu(std::string("neighbors v.txt ") + flags);
    EXPECT_EQ(outcome.exit_code, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(read_file(scratch / "v.txt"), vectors);
  EXPECT_FALSE(std::filesystem::exists(scratch / "n.tsv"));
  ASSERT_EQ(advgpu("neighbors v.txt -o n.json").exit_code, 0);
  EXPECT_EQ(nlohmann::json::parse(read_file(scratch / "n.json"))["nodes"][0]["node"], "=1+1");
}

}  // namespace
}  // namespace advgpu::test
