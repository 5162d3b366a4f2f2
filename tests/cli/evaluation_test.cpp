// generate, split and eval, as a user chains them.
#include <gmock/gmock.h>

#include "advgpu/labels.hpp"
#include "advgpu/read_graph.hpp"
#include "tests/cli/command.hpp"

namespace advgpu::test {
namespace {

using ::testing::HasSubstr;
using EvaluationCommands = CommandTest;

/// Word2vec text with a row for each labelled node: its class's axis.
std::string vectors_of_classes(const Labels& labels) {
  std::string text = fmt::format("{} {}\n", labels.classes.size(), labels.class_names.size());
  for (std::size_t node = 0; node < labels.classes.size(); ++node) {
    std::vector<int> row(labels.class_names.size());
    row[labels.classes[node].at(0)] = 1;
    text += fmt::format("{} {}\n", node, fmt::join(row, " "));
  }
  return text;
}

TEST_F(EvaluationCommands, VectorsThatKnowThePlantedCommunitiesScoreFullMarks) {
  ASSERT_EQ(advgpu("generate planted -o g --nodes 200 --communities 4 --mixing 0 --json").json(),
            nlohmann::json({{"nodes", 200}, {"edges", 1600}}));
  const Graph graph = read_graph(scratch / "g/edges.tsv");
  scratch.write("v.txt", vectors_of_classes(read_labels(scratch / "g/labels.tsv", graph.names())));

  const auto classes = advgpu("eval classify --ratio 0.3,0.5 v.txt g/labels.tsv --json").json();
  EXPECT_EQ(classes["results"][1]["ratio"], 0.5);
  EXPECT_EQ(classes["results"][1]["micro_f1"], 100);
  const auto paper = advgpu("eval classify v.txt g/labels.tsv --ratio 0.5 --paper --json").json();
  EXPECT_EQ(paper["macro_f1"], 100);
  EXPECT_EQ(paper["repeats"], 10);
  EXPECT_THAT(advgpu("eval classify v.txt g/labels.tsv --ratio 0.5").out,
              HasSubstr("100.00 ± 0.00"));
  EXPECT_EQ(advgpu("eval cluster v.txt g/labels.tsv --json").json()["accuracy"], 100);
  EXPECT_THAT(advgpu("eval cluster v.txt g/labels.tsv").out,
              ::testing::ContainsRegex("nmi +100.00"));

  const auto split = advgpu("split g/edges.tsv -o s --test 0.25 --negative-ratio 2 --json").json();
  EXPECT_EQ(split["test_neg"], 800);
  EXPECT_EQ(split["train_neg"], 1200);
  // Every edge ties with the 18% of non-edges that lie inside a community.
  const std::string link = "v.txt s/test-pos.tsv s/test-neg.tsv --json";
  EXPECT_NEAR(advgpu("eval link " + link).json()["auc"], 91, 2);
  EXPECT_NEAR(advgpu("eval link --fit s/train.tsv s/train-neg.tsv " + link).json()["auc"], 91, 2);
  EXPECT_NEAR(advgpu("eval link --fit s/train-neg.tsv s/train.tsv " + link).json()["auc"], 9, 2);
}

TEST_F(EvaluationCommands, PairsWithoutAVectorAreCountedAndScoredApart) {
  scratch.write("v.txt", "4 1\n0 1\n1 2\n2 -1\n3 0\n");
  scratch.write("pos", "0 1\n0 3\n3 1\n");
  scratch.write("neg", "0 2\n2 3\n");
  scratch.write("lone", "2 3\n");
  const auto scores = advgpu("eval link v.txt pos neg --json").json();
  EXPECT_NEAR(scores["auc"], 100 * 5.0 / 6, 1e-9);
  EXPECT_EQ(scores["pairs_without_vector"], 3);
  EXPECT_EQ(scores["edges_without_vector"], 2);
  EXPECT_EQ(scores["auc_with_vectors"], 100);
  const std::string text = advgpu("eval link v.txt pos neg").out;
  EXPECT_THAT(text, HasSubstr("3 (60%) of the pairs touch a node with no vector"));
  EXPECT_THAT(text, HasSubstr("Without them, the AUC is 100.00"));
  EXPECT_TRUE(advgpu("eval link v.txt pos lone --json").json().at("auc_with_vectors").is_null());
}

TEST_F(EvaluationCommands, ANodeThatTheVectorsLackCountsAsARowOfZerosDoes) {
  scratch.write("zeros.txt", "5 1\n0 1\n1 2\n2 -1\n7 0\n8 0\n");
  scratch.write("v.txt", "3 1\n0 1\n1 2\n2 -1\n");
  scratch.write("pos", "0 1\n0 7\n7 8\n");
  scratch.write("neg", "0 2\n2 8\n");
  for (const std::string flags : {" pos neg --json", " pos neg --json --fit pos neg"}) {
    const auto scores = advgpu("eval link v.txt" + flags).json();
    EXPECT_EQ(scores["pairs_without_vector"], 3);
    EXPECT_EQ(scores, advgpu("eval link zeros.txt" + flags).json());
  }
  for (const auto& [pairs, cause] :
       {std::pair{"1 2\n2 3\n", "from 1, and the vectors from 0"}, {"7 8\n", "all its nodes"}}) {
    scratch.write("misfit", pairs);
    const Outcome outcome = advgpu("eval link v.txt misfit neg");
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(EvaluationCommands, TheTrainingFileKeepsEveryNodeAndWeight) {
  scratch.write("pairs.csv",
                "source,target,weight\nAnn Lee,b,2.5\nc,d,2.5\ne,f,2.5\ng,h,2.5\nz,z,1\n");
  for (const bool directed : {false, true}) {
    ASSERT_EQ(advgpu(directed ? "split pairs.csv -o s --test 0.5 --directed"
                              : "split pairs.csv -o s --test 0.5")
                  .exit_code,
              0);
    const Graph train = read_graph(scratch / "s/train.tsv", {.directed = directed});
    EXPECT_EQ(train.node_count(), 9);
    EXPECT_TRUE(train.names().find("Ann Lee"));
    EXPECT_EQ(train.total_weight(), 5);
    EXPECT_EQ(read_graph(scratch / "s/test-pos.tsv").total_weight(), 5);
    EXPECT_EQ(read_pairs(scratch / "s/test-neg.tsv", train.names()).size(), 2);
  }
}

TEST_F(EvaluationCommands, TheTrainingFileOfTwoSidesHasTheLeftNodeFirst) {
  std::string ratings = "user,item\n";
  for (int user = 0; user < 10; ++user) {
    for (const int step : {0, 1, 2}) ratings += fmt::format("{},{}\n", user, (user + step) % 10);
  }
  scratch.write("ratings.csv", ratings);
  ASSERT_EQ(advgpu("split ratings.csv -o s --bipartite --keep-degree").exit_code, 0);
  const Graph train = read_graph(scratch / "s/train.tsv");
  const std::vector<Edge> edges = read_pairs(scratch / "s/train.tsv", train.names());
  EXPECT_EQ(edges.size(), 27);
  for (const Edge edge : edges) EXPECT_TRUE(train.names()[edge.source].starts_with("left:"));
}

TEST_F(EvaluationCommands, ASplitReplacesAnEarlierOneButNeverItsInput) {
  ASSERT_EQ(advgpu("generate rmat -o g --nodes 300 --directed --json").json()["edges"], 3000);
  ASSERT_EQ(advgpu("split g/edges.tsv -o s --valid 0.05").exit_code, 0);
  EXPECT_TRUE(exists(scratch / "s/valid-pos.tsv"));
  ASSERT_EQ(advgpu("split g/edges.tsv -o s --seed 2").exit_code, 0);
  EXPECT_FALSE(exists(scratch / "s/valid-pos.tsv"));

  const std::string before = read_file(scratch / "s/train.tsv");
  EXPECT_THAT(advgpu("split s/train.tsv -o s").err, HasSubstr("would replace its input"));
  EXPECT_EQ(read_file(scratch / "s/train.tsv"), before);
}

TEST_F(EvaluationCommands, TheOptionThatAMessageNamesSettlesIt) {
  scratch.write("v.csv", "1;1,000\n2;2,000\n3;-1,000\n4;-2,000\n");
  scratch.write("labels", "1 a\n2 a\n3 b\n4 b\n");
  scratch.write("pos", "p,q,r\n1,3,2\n");
  scratch.write("neg", "p,q,r\n1,2,3\n");
  EXPECT_THAT(advgpu("eval cluster v.csv labels").err, ::testing::HasSubstr("--decimal"));
  EXPECT_EQ(advgpu("eval cluster v.csv labels --decimal comma --json").json()["accuracy"], 100);
  EXPECT_EQ(
      advgpu("eval cluster v.csv labels --decimal comma --vectors-header --json").json()["nodes"],
      3);
  const std::string link = "eval link v.csv pos neg --json --decimal comma";
  EXPECT_THAT(advgpu(link).err, ::testing::HasSubstr("--source-column"));
  EXPECT_EQ(advgpu(link + " --source-column p --target-column r").json()["auc"], 100);
}

TEST_F(EvaluationCommands, BadInputIsNamedAndLeavesNothing) {
  scratch.write("triangle.txt", "0 1\n1 2\n2 0\n");
  const Outcome triangle = advgpu("split triangle.txt -o s --test 0.2");
  EXPECT_EQ(triangle.exit_code, 2);
  EXPECT_THAT(triangle.err, HasSubstr("too few non-edges"));
  EXPECT_EQ(advgpu("generate rmat -o s --nodes 5 --edges 11").exit_code, 2);
  EXPECT_FALSE(exists(scratch / "s"));

  scratch.write("v.txt", "2 1\n0 0.5\n1 0.5\n");
  scratch.write("strangers.txt", "5 6\n");
  EXPECT_EQ(advgpu("eval link v.txt triangle.txt strangers.txt").exit_code, 2);
}

}  // namespace
}  // namespace advgpu::test
