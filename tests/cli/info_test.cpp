#include <gmock/gmock.h>

#include "tests/cli/command.hpp"

namespace advgpu::test {
namespace {

using Info = CommandTest;

TEST_F(Info, CountsAGraphAndShowsHowItWasRead) {
  scratch.write("g.csv", "# mine\nSource,Target,Year,Weight\na,b,9,2\nb,a,9,3\nc,c,9,1\n");
  const auto info = advgpu("info g.csv").json();
  EXPECT_EQ(info["nodes"], 3);
  EXPECT_EQ(info["edges"], 1);
  EXPECT_EQ(info["self_loops"], 1);
  EXPECT_EQ(info["total_weight"], 3);
  EXPECT_EQ(info["read_as"]["header_line"], 2);
  EXPECT_EQ(info["read_as"]["weight"], "column 4 'Weight'");
  EXPECT_EQ(advgpu("info g.csv --json --directed").json()["total_weight"], 5);
  EXPECT_EQ(advgpu("info g.csv --unweighted").json()["total_weight"], 1);
  EXPECT_EQ(advgpu("info g.csv --weight-column year --separator comma").json()["total_weight"], 9);
  EXPECT_EQ(advgpu("info g.csv --directed --min-weight 2.5").json()["edges"], 1);
  EXPECT_EQ(advgpu("info g.csv --no-header --unweighted").json()["nodes"], 5);
}

TEST_F(Info, EveryRunSaysInOneLineHowItReadTheGraph) {
  scratch.write("g.csv",
                "Mine\nsource,target,probability\na,b,.2\nb,a,.2\nc,c,.1\nb,c,.9\nc,d,.5\n");
  for (const char* run :
       {"info g.csv", "walk g.csv -o w", "train g.csv -o v.txt", "split g.csv -o s"}) {
    EXPECT_THAT(advgpu(run).err,
                ::testing::HasSubstr("Read g.csv (edge list, header in line 2): 4 nodes and 3 "
                                     "undirected edges from column 1 'source' to column 2 "
                                     "'target', no weights; ignored column 3 'probability'; title "
                                     "rows skipped: 1; self-loops dropped: 1; repeats merged: 1\n"))
        << run;
  }
  EXPECT_THAT(advgpu("info g.csv --directed --weight-column 3 --min-weight 0.3").err,
              ::testing::HasSubstr("weighted by column 3 'probability'; title rows skipped: 1; "
                                   "light edges dropped or repeats merged: 3\n"));
}

TEST_F(Info, ReadsAFolderOfPartsAsOneTable) {
  std::filesystem::create_directory(scratch / "g");
  scratch.write("g/_SUCCESS", "");
  scratch.write("g/part-0.csv", "src,dst\n1,2");
  scratch.write("g/part-1.csv", "");
  scratch.write("g/part-2.csv", "src,dst\n2,3\n");
  ASSERT_EQ(advgpu("--version && gzip g/part-2.csv").exit_code, 0);
  EXPECT_EQ(advgpu("info g").json()["nodes"], 3);
}

TEST_F(Info, ReadsGzipFromStandardInputAndRefusesItCut) {
  scratch.write("g", "1 2\n2 3\n");
  ASSERT_EQ(advgpu("--version && gzip -k g && head -c -6 g.gz >cut.gz").exit_code, 0);
  EXPECT_EQ(advgpu("info - <g.gz").json()["edges"], 2);
  const Outcome cut = advgpu("info cut.gz");
  EXPECT_EQ(cut.exit_code, 2);
  EXPECT_THAT(cut.err, ::testing::HasSubstr("cut.gz, line 3: the gzip stream is cut short"));
  EXPECT_EQ(advgpu("info missing").exit_code, 2);
  EXPECT_EQ(advgpu("info .").exit_code, 2);
}

}  // namespace
}  // namespace advgpu::test
