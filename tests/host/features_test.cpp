#include "advgpu/features.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "advgpu/autoencoder.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/vector_files.hpp"
#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

using FeatureRows = std::vector<std::pair<std::string, std::vector<float>>>;

FeatureRows rows_of(const FeaturedGraph& found) {
  FeatureRows rows;
  for (std::size_t node = 0; node < found.graph.node_count(); ++node) {
    std::vector<float> row;
    if (const auto* sparse = std::get_if<SparseMatrix>(&found.matrix)) {
      row.resize(sparse->columns);
      for (auto i = sparse->offsets[node]; i < sparse->offsets[node + 1]; ++i) {
        row[sparse->indices[i]] = sparse->values[i];
      }
    } else {
      std::ranges::copy(std::get<Matrix<float>>(found.matrix).row(node), std::back_inserter(row));
    }
    rows.emplace_back(found.graph.names()[node], row);
  }
  return rows;
}

class ReadFeatures : public ::testing::Test {
 public:
  FeaturedGraph read(std::string_view edges, std::string_view text,
                     const FeatureOptions& options = {}) const {
    return read_features(scratch.write("features", text), read_graph(scratch.write("edges", edges)),
                         options);
  }

  std::string refusal(std::string_view edges, std::string_view text,
                      const FeatureOptions& options = {}) const {
    try {
      read(edges, text, options);
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  }

  static constexpr std::string_view kMarket =
      "%%MatrixMarket matrix coordinate real general\n3 2 4\n3 2 4\n1 1 1.5\n2 2 -2\n3 1 1\n";
  Scratch scratch;
};

using ::testing::HasSubstr;

TEST_F(ReadFeatures, EveryFormGivesTheSameRows) {
  const FeatureRows expected{{"0", {1.5, 0}}, {"1", {0, -2}}, {"2", {1, 4}}};
  for (const std::string_view text : std::initializer_list<std::string_view>{
           kMarket,
           ("%%MatrixMarket matrix array real general\r\n%\r\n"
            "3 2\r\n1.5\r\n0\r\n1\r\n0\r\n-2\r\n4\r\n"),
           ("%%MatrixMarket matrix coordinate real general\n"
            "3 2 6\n1 1 1\n2 2 -2\n3 1 1\n3 2 4\n1 1 .5\n1 2 0\n"),
           "2 1 4\n0 1.5 0\n1 0 -2\n", "0.000e+00 1.5e+00 0\n1.000e+00 0 -2\n2.000e+00 1 4\n",
           "\xEF\xBB\xBFid,age,size\r\n0,1.5,0\r\n1,0,-2\r\n2,1,4\r\n",
           "key;age;size\n0;1,5;0\n1;0;-2\n2;1;4\n",
           "id,age,size,label\n0,1.5,0,3\n1,0,-2,1\n2,1,4,3\n", ",0,1\n0,1.5,0\n1,0,-2\n2,1,4\n",
           "age,size,id\n1.5,0,0\n0,-2,1\n1,4,2\n", "1.5,0\n0,-2\n1,4\n",
           "age,size\n1.5,0\n0,-2\n1,4\n", "id,age,label,size\n0,1.5,3,0\n1,0,1,-2\n2,1,3,4\n",
           "node_id,feature_id,value\n2,1,4\n0,0,1.5\n1,1,-2\n2,0,1\n",
           "node,feature,value\n2,size,4\n0,age,1.5\n1,size,-2\n2,age,1\n",
           "id,0,1\n0,1.5,0\n1,0,-2\n2,1,4\n", ",node,age,size\n0,2,1,4\n1,1,False,-2\n2,0,1.5,0\n",
           "0\t1.5\t0\tTheory\n1\t0\t-2\tRules\n2\t1\t4\tTheory\n"}) {
    EXPECT_EQ(rows_of(read("0 1\n1 2\n", text)), expected) << text;
  }
}

TEST_F(ReadFeatures, AnArraysRowsAreNumberedUnlessNamesLieBesideIt) {
  const Graph named = read_graph(scratch.write("edges", "b a\n"));
  Matrix<float> values(2, 1);
  values.values()[0] = 3;
  values.values()[1] = 4;
  VectorWriter(scratch / "x.npy", named.names()).write(values.view());
  EXPECT_EQ(rows_of(read_features(scratch / "x.npy", read_graph(scratch.write("edges", "a b\n")))),
            (FeatureRows{{"a", {4}}, {"b", {3}}}));
  EXPECT_EQ(rows_of(read("1 2\n", read_file(scratch / "x.npy"))),
            (FeatureRows{{"1", {3}}, {"2", {4}}}));
}

TEST_F(ReadFeatures, ArchivesFromSciPyAndOfVectors) {
  Matrix<float> values(2, 1);
  values.values()[1] = 4;
  VectorWriter(scratch / "x.npz", read_graph(scratch.write("edges", "b a\n")).names())
      .write(values.view());
  EXPECT_EQ(rows_of(read("a b\n", read_file(scratch / "x.npz"))),
            (FeatureRows{{"a", {4}}, {"b", {0}}}));
  const auto wide = std::filesystem::path(__FILE__).parent_path() / "../fuzz/seeds/wide.npz";
  if (!exists(wide)) GTEST_SKIP() << "the source tree is not here";
  EXPECT_EQ(rows_of(read("0 1\n", read_file(wide))),
            (FeatureRows{{"0", {0, 0, 1.5}}, {"1", {4, 0, 0}}}));
}

TEST_F(ReadFeatures, WholeNumbersWithoutNamesAreWhatTheAdviceMakesThem) {
  const std::string text = "0,1,1\n1,0,2\n0,0,3\n";
  EXPECT_THAT(refusal("0 1\n", text), HasSubstr("first_node = 0"));
  EXPECT_EQ(rows_of(read("0 1\n", text, {.first_node = 0})),
            (FeatureRows{{"0", {0, 1, 1}}, {"1", {1, 0, 2}}, {"2", {0, 0, 3}}}));
  EXPECT_THAT(refusal("0 1\n", text), HasSubstr("the header node,feature,value"));
  EXPECT_EQ(rows_of(read("0 1\n1 2\n", "node,feature,value\n" + text)),
            (FeatureRows{{"0", {3, 1}}, {"1", {2, 0}}, {"2", {0, 0}}}));
}

TEST_F(ReadFeatures, PandasHeaderShiftsNoRow) {
  std::string wide = "0,1,2,3\n";
  for (int row = 0; row < 8; ++row) wide += std::to_string(row) + ".5,0.5,0.5,0.5\n";
  const FeatureRows rows = rows_of(read("0 7\n", wide));
  ASSERT_EQ(rows.size(), 8);
  EXPECT_EQ(rows[7], (FeatureRows::value_type{"7", {7.5, 0.5, 0.5, 0.5}}));
  const std::string narrow = "0,1\n0.5,2\n1.5,3\n";
  EXPECT_THAT(refusal("0 1\n", narrow), HasSubstr("pandas"));
  const FeatureRows three{{"0", {0, 1}}, {"1", {0.5, 2}}, {"2", {1.5, 3}}};
  EXPECT_EQ(rows_of(read("0 1\n", "x0,x1\n" + narrow)), three);
  EXPECT_EQ(rows_of(read("0 1\n1 2\n", narrow)), three);
}

TEST_F(ReadFeatures, NamesNeedNoSideWhereOnlyOneSideHasThem) {
  EXPECT_EQ(rows_of(read("user,item\nann,pen\nann,ink\n", "ink,1\nann,2\npen,3\n")),
            (FeatureRows{{"left:ann", {2}}, {"right:pen", {3}}, {"right:ink", {1}}}));
}

TEST_F(ReadFeatures, PatternsAndMirroredMatricesAreSpelledOut) {
  EXPECT_EQ(rows_of(read("0 1\n",
                         "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n")),
            (FeatureRows{{"0", {0, 1}}, {"1", {1, 1}}}));
}

TEST_F(ReadFeatures, RowsWithoutNamesFollowTheGraphsNumbering) {
  const FeatureRows from_one{{"1", {1.5, 0}}, {"2", {0, -2}}, {"3", {1, 4}}};
  EXPECT_EQ(rows_of(read("2 3\n", kMarket)), from_one);
  EXPECT_EQ(rows_of(read("1 2\n", kMarket, {.first_node = 1})), from_one);
  EXPECT_THAT(refusal("1 2\n", kMarket), HasSubstr("nodes 0 to 2 or 1 to 3"));
  EXPECT_THAT(refusal("0 3\n", kMarket), HasSubstr("node '3' has no features"));
  EXPECT_THAT(refusal("0 2\n", kMarket, {.first_node = 1}), HasSubstr("node '0' has no features"));
  EXPECT_THAT(refusal("1 7\n8 9\n", kMarket), HasSubstr("node '7' has no features"));
  EXPECT_THAT(refusal("ann bob\n", kMarket), HasSubstr("node 'ann' has no features"));
}

TEST_F(ReadFeatures, ANodeWithFeaturesAndNoEdgesIsANode) {
  const FeaturedGraph numbered = read("0 2 2.5\n", kMarket);
  EXPECT_EQ(numbered.graph.names(), Names::numbered(3));
  EXPECT_TRUE(std::ranges::equal(numbered.graph.neighbors(), std::vector<NodeId>{2, 0}));
  EXPECT_EQ(numbered.graph.total_weight(), 2.5);
  EXPECT_EQ(rows_of(read("bob ann\n", "\"cy, jr\",3\nann,1\nbob,2\n")),
            (FeatureRows{{"bob", {2}}, {"ann", {1}}, {"cy, jr", {3}}}));
}

std::vector<std::string> words_of(const CategoryColumn& column) {
  std::vector<std::string> words{column.name};
  for (std::size_t node = 0; node < column.values.size(); ++node)
    words.emplace_back(column.values[node]);
  return words;
}

TEST_F(ReadFeatures, KeepsTheColumnsNamesAndCategoriesAndLeavesOutTheClasses) {
  const FeaturedGraph found = read("ann bob\nbob cy\n",
                                   "name,age,club,member,class\nbob,45,\"blue, "
                                   "dark\",False,x\ncy,1,NA,1,y\nann,31,red,True,x\n");
  EXPECT_EQ(rows_of(found), (FeatureRows{{"ann", {31, 1}}, {"bob", {45, 0}}, {"cy", {1, 1}}}));
  ASSERT_EQ(found.column_names.size(), 2);
  EXPECT_EQ(found.column_names[1], "member");
  ASSERT_EQ(found.categories.size(), 1);
  EXPECT_THAT(words_of(found.categories[0]),
              ::testing::ElementsAre("club", "red", "blue, dark", ""));
  EXPECT_THAT(found.ignored_columns, ::testing::ElementsAre(HasSubstr("class")));
}

TEST_F(ReadFeatures, ATableMayHoldOnlyCategoriesOrStartWithOne) {
  const FeaturedGraph alone = read("a b\n", "id,club\na,red\nb,5 stars\n");
  EXPECT_EQ(alone.features().columns(), 0);
  EXPECT_FALSE(alone.features().empty());
  const FeaturedGraph numbered = read("0 1\n1 2\n", "club,age\nred,31\nblue,45\nred,20\n");
  EXPECT_EQ(rows_of(numbered), (FeatureRows{{"0", {31}}, {"1", {45}}, {"2", {20}}}));
  EXPECT_THAT(words_of(numbered.categories.at(0)),
              ::testing::ElementsAre("club", "red", "blue", "red"));
}

TEST_F(ReadFeatures, AMissingNumberIsNotANumber) {
  for (const std::string_view text :
       {"id,x,y\n0,1.5,2\n1,,4\n", "id,x,y\n0,1.5,2\n1,nan,4\n", "id;x;y\n0;1,5;2\n1;#N/A;4\n",
        "x,y\n1.5,2\nNA,4\n", "node,feature,value\n0,x,1.5\n0,y,2\n1,x,NA\n1,y,4\n",
        "%%MatrixMarket matrix array real general\n2 2\n1.5\nnan\n2\n4\n"}) {
    const FeatureRows rows = rows_of(read("0 1\n", text));
    EXPECT_THAT(rows.at(0).second, ::testing::ElementsAre(1.5, 2)) << text;
    EXPECT_THAT(rows.at(1).second, ::testing::ElementsAre(::testing::IsNan(), 4)) << text;
  }
}

/// A table with these cells in the column x, for the nodes 0, 1, 2 and so on.
std::string column_x(const std::vector<std::string>& cells) {
  std::string text = "id,x\n";
  for (std::size_t node = 0; node < cells.size(); ++node)
    text += std::to_string(node) + "," + cells[node] + "\n";
  return text;
}

TEST_F(ReadFeatures, NumbersAmongWordsAreNeverThrownAway) {
  for (const char* gap : {"?", ".", "<NA>"}) {
    const FeatureRows rows = rows_of(read("0 1\n", column_x({gap, gap, gap, "7", "9"})));
    EXPECT_THAT(rows.at(0).second, ::testing::ElementsAre(::testing::IsNan())) << gap;
    EXPECT_THAT(rows.at(4).second, ::testing::ElementsAre(9)) << gap;
  }
  std::vector<std::string> incomes(1200, "unknown");
  incomes.insert(incomes.end(), {"7", "9"});
  EXPECT_THAT(refusal("0 1\n", column_x(incomes)),
              HasSubstr("'unknown' in column 2 'x' is not a number"));
  EXPECT_EQ(rows_of(read("0 1\n", column_x(incomes), {.missing = {"unknown"}})).back().second[0],
            9);

  const std::string rooms = column_x({"1", "2.0", "4+"});
  EXPECT_THAT(refusal("0 1\n", rooms), HasSubstr("name the column with categories"));
  EXPECT_THAT(words_of(read("0 1\n", rooms, {.categories = {"x"}}).categories.at(0)),
              ::testing::ElementsAre("x", "1", "2", "4+"));
  EXPECT_THAT(refusal("0 1\n", rooms, {.categories = {"y"}}), HasSubstr("'y' matches none"));

  EXPECT_THAT(refusal("0 1\n", column_x({"$12", "-$3.50", "$12"})), HasSubstr("as plain numbers"));

  std::vector<std::string> late(1200, "");
  late.emplace_back("a");
  EXPECT_EQ(read("0 1\n", column_x(late)).categories.at(0).values[1200], "a");
}

TEST_F(ReadFeatures, DatesAreDays) {
  EXPECT_EQ(rows_of(read("0 1\n", column_x({"1970-01-03", "1969-12-31 12:00:00",
                                            "1971-01-01T07:00:00.000+01:00"}))),
            (FeatureRows{{"0", {2}}, {"1", {-0.5}}, {"2", {365.25}}}));
  for (const char* odd : {"2021", "2021-02-30", "2021-02-03x"}) {
    EXPECT_THAT(refusal("0 1\n", column_x({"2020-01-01", "2020-01-02", odd})),
                HasSubstr("in column 2 'x' is not a date"));
  }
}

TEST_F(ReadFeatures, AnEncoderDecidesTheColumnsAndTheirKinds) {
  Encoder encoder{.scaling = FeatureScaling{.columns = {{}, {}}, .categories = {{"zip"}}}};
  encoder.feature_names.push_back("age");
  encoder.feature_names.push_back("size");
  encoder.scaling->categories[0].levels.push_back("10");
  const FeatureOptions options{.encoder = &encoder};
  const FeaturedGraph found = read("0 1\n", "zip,size,title,age\n10,2,,30\n11,3,,40\n", options);
  EXPECT_EQ(rows_of(found), (FeatureRows{{"0", {30, 2}}, {"1", {40, 3}}}));
  EXPECT_THAT(found.ignored_columns, ::testing::ElementsAre(HasSubstr("title")));
  EXPECT_THAT(unseen_categories(encoder, found.features()),
              ::testing::ElementsAre(HasSubstr("for 1 of 2 nodes, such as '11'")));
  EXPECT_THAT(refusal("0 1\n", "id,zip,age\n0,1,2\n1,1,2\n", options), HasSubstr("'size'"));
  EXPECT_THAT(refusal("0 1\n", "id,age,size\n0,a,2\n1,a,2\n", options),
              HasSubstr("column 2 'age' is not a number"));
  EXPECT_EQ(rows_of(read("0 1\n", "node,feature,value\n0,size,2\n1,new,3\n", options)),
            (FeatureRows{{"0", {0, 2}}, {"1", {0, 0}}}));
}

TEST_F(ReadFeatures, WhatDoesNotLineUpIsRefused) {
  EXPECT_THAT(refusal("a b\nb c\n", "a 1 2\nc 3 4\n"), HasSubstr("node 'b' has no features"));
  EXPECT_THAT(refusal("0 1\n", "0 1 1\n1 0 1\n0 0 1\n"), HasSubstr("node '0' has two rows"));
  EXPECT_THAT(refusal("a b\n", "0.25 0.5\n0.75 0.1\n"), HasSubstr("rows have no names"));
  EXPECT_THAT(refusal("0 1\n", "id,a\n0,1\n1,2\nTotal,3\n"), HasSubstr("totals; remove it"));
  EXPECT_THAT(refusal("a b\n", "node,feature,value\na,x,1\nb,y,2\nTotal,,3\n"),
              HasSubstr("totals; remove it"));
  EXPECT_THAT(refusal("a b\n", "id,x,y\na,1,2\nb,3 kg,4\n"), HasSubstr("is not a number"));
  EXPECT_THAT(refusal("a b\n", "id,x,y\na,1,2\nb,inf,4\n"), HasSubstr("not a finite number"));
  EXPECT_THAT(refusal("a b\n", "a 1 2\nb 3 4\n", {.first_node = 0}), HasSubstr("has no effect"));
  EXPECT_THAT(refusal("0 1\n", kMarket.substr(0, kMarket.size() - 6)),
              HasSubstr("declares 4 entries"));
  EXPECT_THAT(refusal("0 1\n", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 3 1\n"),
              HasSubstr("not from 1 to 2"));
  EXPECT_THAT(
      refusal("0 1\n", "%%MatrixMarket matrix coordinate real general\n2000000000 2 1\n1 1 1\n"),
      HasSubstr("sizes do not fit"));
  EXPECT_THAT(refusal("0 1\n", ""), HasSubstr("no features"));
}

TEST_F(ReadFeatures, ReadsThePublishedFiles) {
  const std::filesystem::path data = data_folder();
  if (data.empty()) GTEST_SKIP() << "ADVGPU_DATA is not set";
  const FeaturedGraph citeseer =
      read_features(data / "citeseer/features.mtx", read_graph(data / "citeseer/edges.tsv"));
  EXPECT_EQ(citeseer.graph.names(), Names::numbered(3327));
  EXPECT_EQ(citeseer.graph.edge_count(), 4552);
  const FeaturedGraph cora = read_features(data / "cora-linqs/cora.content.gz",
                                           read_graph(data / "cora-linqs/cora.cites"));
  EXPECT_EQ(std::get<SparseMatrix>(cora.matrix).columns, 1433);
  EXPECT_EQ(std::get<SparseMatrix>(cora.matrix).values.size(), 49216);
  EXPECT_EQ(cora.ignored_columns.size(), 1);
}

}  // namespace
}  // namespace advgpu::test
