#include "advgpu/read_graph.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <sstream>

#include "advgpu/errors.hpp"
#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

using namespace std::string_view_literals;
using ::testing::HasSubstr;

/// The names in order, then each edge by name: "a,b,c | a-b:2 b-c:0.5".
std::string spell(const Graph& graph) {
  std::string text;
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    text.append(node == 0 ? "" : ",").append(graph.names()[node]);
  }
  text += " |";
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    for (auto at = graph.offsets()[node]; at < graph.offsets()[node + 1]; ++at) {
      const NodeId other = graph.neighbors()[at];
      if (!graph.directed() && other < node) continue;
      text += fmt::format(" {}{}{}", graph.names()[node], graph.directed() ? '>' : '-',
                          graph.names()[other]);
      if (graph.weighted()) text += fmt::format(":{}", graph.weights()[at]);
    }
  }
  return text;
}

class ReadGraph : public ::testing::Test {
 protected:
  /// The graph as spelled, or the message that refuses it.
  std::string read(std::string_view text, const ReadOptions& options = {},
                   std::string_view name = "g") const try {
    return spell(read_graph(scratch.write(name, text), options));
  } catch (const InputError& error) {
    return error.what();
  }

  void expect_all(std::string_view graph, std::initializer_list<std::string_view> texts) const {
    for (const std::string_view text : texts) EXPECT_EQ(read(text), graph) << text;
  }

  void expect_refusal(std::string_view text, const std::string& pattern) const {
    EXPECT_THAT(read(text), ::testing::ContainsRegex(pattern)) << text;
  }

  Scratch scratch;
};

TEST_F(ReadGraph, NumberedEdgesHoweverSaved) {
  expect_all(
      "1,2,10 | 1-2 2-10",
      {"10 2\n1 2\n",
       "1\t2\r\n2\t10",
       "1,2\r2,10\r",
       "1;2\r\r\n\r\r\n2;10\r\r\n",
       "1|2\n2|10\n",
       "  1   2 \n2\t10\n",
       "1, 2\n2, 10\n",
       "1 -> 2\n2 -> 10\n",
       "\357\273\2771,2\n2,10\n",
       "\"1\",\"2\"\n\"2\",\"10\"\n",
       "1,2,,\n,,,\n2,10,,\n",
       ",1,2\n,2,10\n",
       "# a comment\n#another one\n1 2 # why\n%3 4\n2 10\n",
       "My own graph\n1 2\n2 10\n",
       "left right\n1 2\n2 10\n",
       "1.000000000000000000e+00 2.000000000000000000e+00\n2.0e+00 1e+01\n",
       "1.0,2\n2,10.0\n",
       ",0,1\n0,1,2\n1,2,10\n",
       "\"\",\"from\",\"to\"\n\"1\",1,2\n\"2\",2,10\n",
       "\"from\" \"to\"\n\"1\" 1 2\n\"2\" 2 10\n",
       "SOURCE_PAGE,TARGET_PAGE,POST\n1,2,x\n2,10,y\n",
       "source,target,year\n1,2,1999\n2,10,2003\n",
       "id,id_1,id_2\n7,1,2\n9,2,10\n",
       "1 2 1082040961\n2 10 1082155839\n",
       "1 2 {}\n2 10 {}\n",
       "source,target\n1,2\nsource,target\n2,10\n",
       "% sym unweighted\n% 2 3 3\n1 2\n2 10\n",
       "\"V1\" \"V2\"\n\"3\" 1 2\n\"11\" 2 10\n",
       "#Interaction ID\tGene Interactor A\tGene Interactor B\tScore\n91\t1\t2\t-\n97\t2\t10\t-\n",
       "_id,name,_start,_end\n1,Ann,,\n,,1,2\n,,2,10\n",
       "sep=;\nsource;target\n1;2\n2;10\n",
       "\377\3761\0\t\0002\0\n\0002\0\t\0001\0000\0"sv});
}

TEST_F(ReadGraph, WeightedEdgesHoweverSaved) {
  expect_all("a,b,c | a-b:0.5 b-c:2",
             {"a b .5\nb c +2e0\n",
              "a;b;0,5\nb;c;2\n",
              "a b 0,5\nb c 2,0\n",
              "a,b,\"0,5\"\nb,c,2\n",
              "WEIGHT,Target,Source\n0.5,b,a\n2,c,b\n",
              "Edges, 2024,,\nBy me,,\n,,\nsource,target,weight\na,b,0.5\nb,c,2\n",
              ",source,target,weight\n0,a,b,0.5\n1,b,c,2\n",
              "0,a,b,0.5\n1,b,c,2\n",
              "0,1,2\na,b,0.5\nb,c,2\n",
              "Source,Target,Type,Id,Label,Weight\na,b,Undirected,7,,0.5\nb,c,Undirected,8,,2\n",
              "#node1\tnode2\tfusion\tcombined_score\na\tb\t9\t0.5\nb\tc\t9\t2\n",
              "# weight u v\n0.5 a b\n2 b c\n",
              "person,friend,weight\na,b,0.5\nb,c,2\n",
              "a b 0.5 1082040961\nb c 2 1082155839\n",
              "a b {'note': \"'weight': 9, x\", 'weight': 0.5}\nb c {'weight': np.float64(2.0)}\n",
              "a,b,{'weight': 0.5, 'k': 1}\nb,c,{'k': {'weight': 7}, 'weight': 2}\n",
              "a|b|{'weight': 0.5, 'k': 1}\nb|c|{'weight': 2, 'k': 1}\n",
              "\"a\" \"b\" \"c\"\n\"a\" 0 0.5 0\n\"b\" 0.5 0 2\n\"c\" 0 2 0\n",
              "a b 0.25\nb a 0.125\na b 0.25\nb c 2\nc a 0\nc c 4\n",
              ",a,b,c\na,0,0.5,0\nb,0.5,0,2\nc,0,2,0\n"});
  EXPECT_EQ(read("0,5,6,0.5\n1,5,7,2\n"), "5,6,7 | 5-6:0.5 5-7:2");
  EXPECT_EQ(read("0 1 5\n1 2 6\n"), "0,1,2 | 0-1:5 1-2:6");
  EXPECT_EQ(read("a;b;1.234,5\nb;c;1.000\n"), "a,b,c | a-b:1234.5 b-c:1000");
}

TEST_F(ReadGraph, NamesSurvive) {
  expect_all("New York,São Paulo,東京 | New York-São Paulo São Paulo-東京",
             {"New York\tSão Paulo\nSão Paulo\t東京\n", "New York,São Paulo\nSão Paulo,東京\n",
              "\"New York\" \"São Paulo\"\n\"São Paulo\" 東京\n"});
  EXPECT_EQ(read("\"a,\"\"b\"\"\nc\",d\n"), "a,\"b\"\nc,d | a,\"b\"\nc-d");
  EXPECT_EQ(read("\"Big\" Al\tDoe, J\n"), "\"Big\" Al,Doe, J | \"Big\" Al-Doe, J");
  EXPECT_EQ(read("#cpp,#cuda\n#cuda,ada\n"), "#cpp,#cuda,ada | #cpp-#cuda #cuda-ada");
  EXPECT_EQ(read("u v\nv w\n"), "u,v,w | u-v v-w");
  EXPECT_EQ(read("node1 node2\nnode3 node4\n"),
            "node1,node2,node3,node4 | node1-node2 node3-node4");
  EXPECT_EQ(read("BRCA1 BRCA2\nTP53 MDM2\n"), "BRCA1,BRCA2,TP53,MDM2 | BRCA1-BRCA2 TP53-MDM2");
  EXPECT_EQ(read("source\ttarget\n2 6\t6 6\n"), "2 6,6 6 | 2 6-6 6");
  EXPECT_EQ(read("1 2\n01 2\n3 45x\n0 123456789\n"),
            "1,2,01,3,45x,0,123456789 | 1-2 2-01 3-45x 0-123456789");
  EXPECT_EQ(read("5 x\n3 5\n"), "5,x,3 | 5-x 5-3");
  EXPECT_EQ(read("3.1 3.10\n3.0 3\n"), "3.1,3.10,3.0,3 | 3.1-3.10 3.0-3");
}

TEST_F(ReadGraph, IntegersOfAnySizeKeepTheirDigitsAndSortByValue) {
  EXPECT_EQ(
      read("9007199254740993 2147483648\n9007199254740992 -4\n7 007\n4294967296 "
           "123456789012345678901234\n"),
      "-4,007,7,2147483648,4294967296,9007199254740992,9007199254740993,123456789012345678901234 |"
      " -4-9007199254740992 007-7 2147483648-9007199254740993 4294967296-123456789012345678901234");
}

TEST_F(ReadGraph, MatricesAndAdjacencyLists) {
  const std::string banner = "%%MatrixMarket matrix ";
  EXPECT_EQ(
      read(banner + "coordinate real symmetric\n%\n4 4 2\n2 1 .5\n3 2 0\n", {.directed = true}),
      "1,2,3,4 | 1>2:0.5 2>1:0.5");
  EXPECT_EQ(read(banner + "array real general\n2 2\n0\n3\n0\n0\n", {.directed = true}),
            "1,2 | 2>1:3");
  EXPECT_EQ(read(banner + "array real symmetric\n3 3\n0\n3\n0\n0\n4\n0\n"), "1,2,3 | 1-2:3 2-3:4");
  EXPECT_EQ(read("3 3 1\n1 2\n", {}, "bare.mtx"), "1,2,3 | 1-2");
  EXPECT_EQ(read("0 1 0 0\n1 0 1 0\n0 1 0 0\n0 0 0 0\n"), "0,1,2,3 | 0-1:1 1-2:1");
  EXPECT_EQ(
      read("3\n0 2 0\n2 0 1\n0 1 0\n", {.format = GraphFormat::matrix, .table = {.header = true}}),
      "0,1,2 | 0-1:2 1-2:1");
  EXPECT_EQ(read("a b c\nb\nlone\n", {}, "g.adjlist"), "a,b,c,lone | a-b a-c");
  EXPECT_EQ(read("#\n# GMT Sat Jan  2\n# \na b c\nb\n"), "a,b,c | a-b a-c");
  EXPECT_EQ(read("1 2 3 4\n2 1 3\n3 1\n5\n"), "1,2,3,4,5 | 1-2 1-3 1-4 2-3");
  EXPECT_EQ(read("% bip unweighted\n1 1\n"), "left:1,right:1 | left:1-right:1");
}

TEST_F(ReadGraph, UsersAndItemsAreDifferentNodes) {
  const std::string sided = "left:1,right:1,left:2 | left:1-right:1:4 right:1-left:2:5";
  const std::string rows = "1,1,4\n2,1,5\n";
  for (const char* header :
       {"userId,movieId,rating\n", "User-ID,ISBN,Book-Rating\n", "uid,iid,score\n",
        "user_id_mapped,movie_id_mapped,rating\n", "customer_no,product_no,count\n",
        "user_id:token,item_id:token,rating:float\n", "% bip\n"}) {
    EXPECT_EQ(read(header + rows), sided);
    EXPECT_EQ(read(header + rows, {.bipartite = false}), "1,2 | 1-2:5");
  }
  EXPECT_EQ(read(rows, {.bipartite = true}), sided);
  EXPECT_EQ(read("left:1,right:1,4\nright:1,left:2,5\n", {.bipartite = true}), sided);
  EXPECT_EQ(read("item,user\n7,1\n8,1\n", {.directed = true}),
            "right:7,left:1,right:8 | right:7>left:1 right:8>left:1");
  EXPECT_EQ(read("1 1 2\n3\n", {.bipartite = true}, "g.adjlist"),
            "left:1,right:1,right:2,left:3 | left:1-right:1 left:1-right:2");
  EXPECT_EQ(read("2 1 1\n2 1\n", {.bipartite = true}, "g.mtx"),
            "left:1,left:2,right:1 | left:2-right:1");
  for (const char* header : {"user_id,friend_id\n", "start_station,end_station\n", "city1,city2\n",
                             "employee,manager\n", "n.id,m.id\n", "truster,trustee\n",
                             "user_id,user_id_friend\n", "paper_id,cited_paper_id\n"}) {
    EXPECT_EQ(read(header + std::string("1,2\n2,3\n")), "1,2,3 | 1-2 2-3");
  }
  for (const char* header :
       {"u,i\n", "uid,mid\n", "user_id,user_group_id\n", "author_node,paper_node\n"}) {
    expect_refusal(header + std::string("1,2\n2,3\n"), "bipartite = true .*bipartite = false");
  }
  EXPECT_EQ(read("user_id,user_name,item_id\n1,Ann,1\n2,Ann,1\n"),
            "left:1,right:1,left:2 | left:1-right:1 right:1-left:2");
  EXPECT_EQ(read("author,paper\n1,7\n2,7\n"), "1,2,7 | 1-7 2-7");
  EXPECT_EQ(read("1::101::5::970000000\n"), "1,101 | 1-101:5");
}

TEST_F(ReadGraph, OtherFormatsAreRefusedByName) {
  expect_refusal("PAR1\x15\x04\0"sv, "Parquet");
  expect_refusal("MATLAB 5.0 MAT-file\0"sv, "MATLAB");
  expect_refusal("version https://git-lfs.github.com/spec/v1\nsize 7\n", "LFS");
  expect_refusal("c roads\np sp 2 1\na 1 2 10\n", "DIMACS");
  expect_refusal("% a mesh\n4 4\n2 3\n1 3\n1 2 4\n3\n", "METIS");
  expect_refusal("% mine\n*Vertices 2\n", "Pajek");
  EXPECT_THAT(read("3 3\n2 3\n1 3\n1 2\n", {}, "ring.graph"), HasSubstr("METIS"));
  EXPECT_EQ(read("1 2\n2 3\n", {}, "edges.graph"), "1,2,3 | 1-2 2-3");
  EXPECT_EQ(read("PAR1 PAR2\n"), "PAR1,PAR2 | PAR1-PAR2");
}

TEST_F(ReadGraph, ArchivesFromSciPyAndPecanPy) {
  const auto seeds = std::filesystem::path(__FILE__).parent_path() / "../fuzz/seeds";
  if (!exists(seeds)) GTEST_SKIP() << "the source tree is not here";
  for (const char* name : {"csr.npz", "csc.npz", "coo.npz"}) {
    EXPECT_EQ(read(read_file(seeds / name), {.directed = true}), "0,1,2,3 | 0>1:0.5 2>1:2") << name;
  }
  EXPECT_EQ(read(read_file(seeds / "pecanpy.npz")), "z,é,b,lone | z-é:0.5 é-b:2");
  EXPECT_EQ(read(read_file(seeds / "nameless.npz")), "0,1,2,3 | 0-1:0.5 1-2:2");
  EXPECT_EQ(read(read_file(seeds / "wide.npz"), {.bipartite = true}),
            "left:0,left:1,right:0,right:1,right:2 | left:0-right:2:1.5 left:1-right:0:4");
  expect_refusal(read_file(seeds / "csr.npz").substr(0, 400), "cut short");
}

TEST_F(ReadGraph, RefusesWithTheLineAndTheCause) {
  expect_refusal("a b 1\r\n\r\nb c -2\r\n", "g, line 3: the weight '-2' is negative");
  expect_refusal("a b NaN\nb c 1\n", "line 1: .*not a finite");
  expect_refusal("a b 1\rb c inf\r", "line 2: .*not a finite");
  expect_refusal("1 2 1\n2 3 1\n3 4 -1\n", "line 3: .*negative");
  expect_refusal("a b 1e39\n", "line 1: .*too large");
  expect_refusal("a b 1e-60\n", "line 1: .*too small");
  expect_refusal("a b 1\nb c x\n", "line 2: .*not a number");
  expect_refusal("a b x\nc d 1\ne f 1\n", "line 1: .*not a number");
  expect_refusal("source,target,weight\na,b,\n", "line 2: .*missing");
  expect_refusal("1 2\n3\n4 5\n", "line 2: too few");
  expect_refusal("1\n2 3\n4 5\n", "line 1: too few");
  expect_refusal("a b\nc d 1\ne f 1\n", "line 1: too few");
  expect_refusal("1 2\n3 4\n5 6 7\n", "line 3: too many");
  expect_refusal("1,2\n#N/A,3\n", "line 2: column 1 has no node");
  expect_refusal("1,2\n3,NA\n", "line 2: column 2 has no node");
  expect_refusal("a;b;1.500\nb;c;20\n", "line 1: .*decimal");
  expect_refusal("a,b\n,c\n", "line 2: column 1 has no node");
  expect_refusal("a,b\n\"c,d\n", "line 2: a quote is never closed");
  expect_refusal("1,2\n7.20576E+17,3\n", "line 2: .*lost digits");
  expect_refusal("\t2\n2\t3\n3\t4\n", "line 1: column 1 has no node");
  expect_refusal("a,b,NA\nc,d,1\ne,f,1\n", "line 1: the weight 'NA'");
  expect_refusal("a b\nc \0d\n"sv, "line 2: a zero byte");
  expect_refusal("<?xml version=\"1.0\"?>\n", "not a table");
  for (const char* text : {"", " \t", "# nothing\n", "source,target\n", "a a\n", "a b 0\n"}) {
    expect_refusal(text, "no edges");
  }
  const std::string banner = "%%MatrixMarket matrix coordinate pattern general\n";
  expect_refusal(banner + "3 3 2\n1 2\n", "line 2: it declares 2 entries, but the file has 1");
  expect_refusal(banner + "3 3 1\n1 4\n", "line 3: the index '4'");
  expect_refusal(banner + "3 4 1\n1 2\n", "3 by 4");
  expect_refusal(banner + "3 3 999999999999999\n1 2\n", "declares 999999999999999 entries");
  expect_refusal(banner + "2000000000 2000000000 9000000000\n1 2\n", "declares 2000000000 nodes");
}

TEST_F(ReadGraph, AmbiguityNamesTheOptionThatSettlesIt) {
  const auto settle = [&](std::string_view text, const std::string& option,
                          const ReadOptions& options) {
    expect_refusal(text, option);
    return read(text, options);
  };
  EXPECT_EQ(settle("a b 1 2\n", "weight_column", {.weight_column = "4"}), "a,b | a-b:2");
  EXPECT_EQ(settle("src,dst,score,count\na,b,1,2\n", "weight_column", {.weight_column = "Count"}),
            "a,b | a-b:2");
  EXPECT_EQ(settle("1 2 likes\n", "unweighted = true", {.unweighted = true}), "1,2 | 1-2");
  EXPECT_EQ(settle("a b -1\nb c 2\n", "min_weight", {.min_weight = 0}), "a,b,c | b-c:2");
  EXPECT_EQ(settle("a;b;1,250\n", "decimal", {.table = {.decimal = ','}}), "a,b | a-b:1.25");
  EXPECT_EQ(settle("a b\n#c b\n", "comments = false", {.table = {.comments = false}}),
            "a,b,#c | a-b b-#c");
  EXPECT_EQ(settle("p,q,r\n1,2,3\n", "source_column", {.source_column = "r", .target_column = "p"}),
            "1,3 | 1-3");
  EXPECT_EQ(settle("0,7,8\n1,7,9\n2,8,9\n3,8,7\n4,9,7\n5,9,8\n", "an index",
                   {.source_column = "2", .target_column = "3"}),
            "7,8,9 | 7-8 7-9 8-9");
  EXPECT_EQ(read("boss,clerk\na,b\n", {.table = {.header = true}}), "a,b | a-b");
  EXPECT_EQ(read("from to\n", {.table = {.header = false}}), "from,to | from-to");
  EXPECT_THAT(read("a b\n", {.min_weight = 1}), HasSubstr("no weights"));
}

TEST_F(ReadGraph, WordsInNoOtherRowAreAQuestion) {
  std::string users;
  for (int user = 1; user < 9; ++user) users += fmt::format("user{},user{}\n", user, user + 1);
  for (const char* first : {"AATF,MYC\n", "王伟,李娜\n"}) {
    expect_refusal(first + users, "line 1, .*header = true .*header = false");
    EXPECT_EQ(read(first + users, {.table = {.header = true}}), read(users));
  }
  expect_all(read(users), {"boss,clerk\n" + users, "Patient,Contact Person\n" + users});
  const std::string team = "ann,bob\nbob,cy\ncy,ann\n";
  expect_all("ann,bob,cy | ann-bob ann-cy bob-cy",
             {team, "Quelle,Ziel\n" + team, "Actor One,Actor Two\n" + team, "V1,V2\n" + team});
  EXPECT_THAT(read("boss,clerk\n" + team, {.table = {.header = false}}), HasSubstr("boss-clerk"));
  // A word that comes again, codes, and a short list with spaces.
  for (const std::string& text : std::initializer_list<std::string>{
           "eve,dan\n" + team + "dan,cy\n", "eve,dan\nann,bob\nbob,cat\ncat,ann\n",
           "eve dan\nann bob\nbob cy\ncy ann\n"}) {
    EXPECT_THAT(read(text), HasSubstr("eve-dan")) << text;
  }
}

TEST_F(ReadGraph, ALoneFirstEdgeAmongItsLikeIsAnEdge) {
  const std::string couples = "Alice,Bob\nCarol,Dave\nEve,Frank\n";
  EXPECT_EQ(read(couples), "Alice,Bob,Carol,Dave,Eve,Frank | Alice-Bob Carol-Dave Eve-Frank");
  expect_refusal("wife,husband\n" + couples, "header = true");
  EXPECT_EQ(read("0,1\n2,3\n4,5\n"), "0,1,2,3,4,5 | 0-1 2-3 4-5");
}

TEST_F(ReadGraph, ZeroAndOneAreAQuestionUnlessTheListGoesOnFromThem) {
  const std::string shuffled = "0,1\n7,0\n1,5\n5,7\n";
  expect_refusal(shuffled, "line 1: .*pandas.*header = true .*header = false");
  EXPECT_EQ(read(shuffled, {.table = {.header = true}}), "0,1,5,7 | 0-7 1-5 5-7");
  EXPECT_EQ(read(shuffled, {.table = {.header = false}}), "0,1,5,7 | 0-1 0-7 1-5 5-7");
  expect_all("0,1,5,7 | 0-1 0-7 1-5 5-7",
             {"0,1\n0,7\n1,5\n5,7\n", "0 1\n7 0\n1 5\n5 7\n", "# mine\n" + shuffled});
  std::string fractions;
  for (int row = 2; row < 12; ++row) fractions += fmt::format("0,{},0.{}5\n", row, row);
  expect_refusal("0,1,2\n" + fractions, "pandas");
  EXPECT_EQ(read("0,1,2\n" + fractions, {.table = {.header = true}}), read(fractions));
}

TEST_F(ReadGraph, AnIndexWithoutAHeaderIsNeverTakenForTheSource) {
  for (const char* text :
       {"0,5,6\n1,5,7\n", "0,5,6\n1,6,7\n2,7,5\n", "0,1,2\n1,2,3\n2,3,4\n", "0,1,0\n1,2,0\n2,3,1\n",
        "0 5 6\n1 5 7\n2 6 7\n", "0\t10\t20\n1\t30\t40\n"}) {
    expect_refusal(text, "an index or the source.*source_column = \"2\"");
  }
  EXPECT_EQ(read("0,0,1\n1,0,2\n2,1,3\n3,1,4\n"), "0,1,2,3,4 | 0-1 0-2 1-3 1-4");
  EXPECT_EQ(read("\"1\",5,6\n\"2\",5,7\n"), "5,6,7 | 5-6 5-7");
  EXPECT_EQ(read("0,5,6,2\n1,5,7,3\n", {.unweighted = true}), "5,6,7 | 5-6 5-7");
  std::string filtered;
  std::string clean;
  for (int row = 0; row < 12; ++row) {
    const std::string edge = fmt::format("n{},n{},0.5\n", row / 2, row + 1);
    filtered += fmt::format("{},{}", 3 * row + 2, edge);
    clean += edge;
  }
  EXPECT_EQ(read(filtered), read(clean));
  std::string ratings;
  for (int row = 1; row < 12; ++row) ratings += fmt::format("{},film{},{}\n", 2 * row, row, row);
  expect_refusal(ratings + "30,film1,good\n", "line 12: the weight 'good'");
  // Sources that count up by chance.
  EXPECT_EQ(read("0 1 2\n1 2 3\n2 0 1\n"), "0,1,2 | 0-1:2 0-2:1 1-2:3");
  EXPECT_EQ(read("0,2,1\n1,2,1\n"), "0,1,2 | 0-2:1 1-2:1");
  EXPECT_EQ(read("0,2,3.0\n1,2,4.0\n"), "0,1,2 | 0-2:3 1-2:4");
  EXPECT_EQ(read("0 2 3\n1 2 0\n"), "0,1,2 | 0-2:3");
}

TEST_F(ReadGraph, WhatNetworkxAndPandasWriteOfAdjacency) {
  EXPECT_EQ(read("#run.py big\n# GMT Sat Jan  2\n# \na b c\nb c\nd c\n"),
            "a,b,c,d | a-b a-c b-c c-d");
  expect_refusal("#run.py\n# GMT Sat Jan  2\n# \n0 1\n1 {}\n1 0\n", "multi-line");
  expect_all("5,6,7 | 5-6:2 6-7:4", {"5,6,7\n0,2,0\n2,0,4\n0,4,0\n"});
  expect_all("x,y,z | x-y:2 y-z:4", {"x,y,z\n0,2,0\n2,0,4\n0,4,0\n"});
  expect_refusal(",a,b,All\na,0,2,2\nb,2,0,2\nAll,2,2,4\n", "'All' .*margin");
  std::string floats;
  for (int row = 3; row < 12; ++row) floats += fmt::format("{},20,{}.0\n", row / 2, row);
  EXPECT_EQ(read("0,1,2\n" + floats), read(floats));
}

TEST_F(ReadGraph, EveryShortWeightIsTheNearestFloat) {
  std::string text = "source target weight\n";
  std::vector<float> weights;
  for (std::uint64_t row = 1; row < 20'000; ++row) {
    std::string weight = std::to_string(row * row * 7919).substr(0, 1 + row % 9);
    if (row % 11 <= weight.size()) weight.insert(row % 11, ".");
    text += fmt::format("0 {} {}\n", row, weight);
    weights.push_back(std::stof(weight));
  }
  const Graph graph = read_graph(scratch.write("g", text), {.directed = true});
  EXPECT_TRUE(std::ranges::equal(graph.weights(), weights));
}

TEST_F(ReadGraph, LargeIdsAndZeroWeightsAmongPlainLines) {
  std::string text;
  std::string quoted;
  for (int row = 0; row < 1000; ++row) {
    const int target = row % 301 == 300 ? 99'000'000 + row : row % 7;
    const char* const weight = std::array{"2", "0", "0.123456789", "1e-3", "0.00"}[row % 5];
    text += fmt::format("{} {} {}\r\n", row / 2, target, weight);
    quoted += fmt::format("\"{}\" {} {}\n", row / 2, target, weight);
  }
  EXPECT_THAT(read(text), HasSubstr(" 150-99000300:2 "));
  EXPECT_EQ(read(text), read(quoted));
}

TEST_F(ReadGraph, AFileTooLongToHoldIsReadLikeAShortOne) {
  constexpr std::size_t kRows = 40'000;
  const std::string note(48, 'x');
  std::string text = "\357\273\277source,note,target,weight\r\n";
  for (std::size_t row = 0; row < kRows; ++row) {
    text += fmt::format("n{},{},n{},2\r\n", row, note, row + 1);
  }
  const std::string long_name(300'000, 'y');
  for (const unsigned threads : {1, 3}) {
    for (const auto& [tail, name] : std::initializer_list<std::pair<std::string, std::string>>{
             {"n0,,end,2", "end"},
             {"source,note,target,weight\n# why\nn1,,n0,0\n n0 ,, end ,2\n", "end"},
             {"n0,,\"a\nb\",2\n", "a\nb"},
             {"n0,," + long_name + ",2\n", long_name}}) {
      const Graph graph = read_graph(scratch.write("g", text + tail), {.threads = threads});
      ASSERT_EQ(graph.node_count(), kRows + 2);
      EXPECT_EQ(graph.total_weight(), 2.0 * (kRows + 1));
      EXPECT_EQ(graph.names()[kRows], "n40000");
      EXPECT_TRUE(graph.names()[kRows + 1] == name);
    }
    EXPECT_THAT(read(text + "a,,b,-1\n", {.threads = threads}),
                HasSubstr("line 40002: the weight"));
    EXPECT_THAT(read(text + std::string("a,,b\0,1\n"sv), {.threads = threads}),
                HasSubstr("line 40002: a zero byte"));
  }
}

TEST_F(ReadGraph, ThreadsChangeNeitherTheGraphNorTheFault) {
  for (const char* line : {"{}\t{}\t1\n", "n{}\t{}\t1\n", "9{}000000000\t{}\t1\n",
                           "\"{}\n\n\n\n\n\n\n\n.\"\t{}\t1\n"}) {
    std::string text;
    for (int edge = 0; edge < 20'000; ++edge) {
      text += fmt::format(fmt::runtime(line), edge * 7 % 9001, edge);
    }
    EXPECT_THAT(read(text, {.threads = 1}), HasSubstr(",19999"));
    EXPECT_TRUE(read(text, {.threads = 1}) == read(text, {.threads = 3})) << line;
    const auto lines = std::ranges::count(text, '\n');
    EXPECT_THAT(read(fmt::format("{0}x\ty\t-1\n{0}x\n", text), {.threads = 3}),
                HasSubstr(fmt::format("line {}: the weight", lines + 1)));
  }
}

TEST_F(ReadGraph, PublishedFilesGiveTheirKnownCounts) {
  if (data_folder().empty()) GTEST_SKIP() << "ADVGPU_DATA is not set";
  std::istringstream expected(read_file(data_folder() / "wild/expected.tsv"));
  std::string line;
  std::getline(expected, line);
  int files = 0;
  for (; std::getline(expected, line); ++files) {
    std::string name;
    std::uint64_t nodes = 0, edges = 0, loops = 0, records = 0, arcs = 0;
    double sum = 0, ignored = 0;
    std::istringstream(line) >> name >> nodes >> edges >> loops >> sum >> ignored >> ignored >>
        records >> arcs;
    SCOPED_TRACE(name);
    const auto path = data_folder() / "wild" / name;
    const bool negative = line.find("NEGATIVE") != std::string::npos;
    if (negative) {
      EXPECT_THROW(read_graph(path), InputError);
    }
    ReadReport report;
    const Graph graph = read_graph(path, {.unweighted = negative}, &report);
    EXPECT_EQ(graph.node_count(), nodes);
    EXPECT_EQ(graph.edge_count(), edges);
    EXPECT_EQ(graph.self_loops(), loops);
    EXPECT_EQ(report.records, records);
    if (graph.weighted()) {
      const Graph directed = read_graph(path, {.directed = true});
      EXPECT_EQ(directed.edge_count(), arcs);
      EXPECT_EQ(directed.total_weight(), sum);
    }
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace advgpu::test
