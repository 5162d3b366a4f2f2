// Labels, pairs and vectors.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "advgpu/errors.hpp"
#include "advgpu/features.hpp"
#include "advgpu/labels.hpp"
#include "advgpu/vector_files.hpp"
#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::ThrowsMessage;

Names names_from(const std::vector<std::string>& list) {
  Names names;
  for (const std::string& name : list) names.push_back(name);
  return names;
}

template <typename Action>
void expect_input_error(const Action& action, const std::string& pattern) {
  EXPECT_THAT(action, ThrowsMessage<InputError>(ContainsRegex(pattern)));
}

/// Names made of all that could be taken for a separator, a comment, a number or a header.
rc::Gen<std::vector<std::string>> awkward_names() {
  const auto piece = rc::gen::element<std::string>(
      "a", "é", "東", "0", "1", "7", ".0", "e+01", "-", " ", "\t", "\n", "\r", ",", ";", "|", "\"",
      "#", "%", "{'", "{}", "source", "target", "weight", "node", "d0", "nan", "\xEF\xBB\xBF",
      "\xFF\xFE", "->", "graph ", "=", "'", "(", ")", "::", "user", "item");
  const auto name = rc::gen::map(
      rc::gen::mapcat(rc::gen::inRange<std::size_t>(1, 4),
                      [=](std::size_t count) {
                        return rc::gen::container<std::vector<std::string>>(count, piece);
                      }),
      [](const std::vector<std::string>& pieces) {
        return fmt::format("{}", fmt::join(pieces, ""));
      });
  return rc::gen::mapcat(rc::gen::inRange<std::size_t>(2, 7), [=](std::size_t count) {
    return rc::gen::unique<std::vector<std::string>>(count, rc::gen::resize(100, name));
  });
}

/// Any finite float.
float float_from_bits(std::uint32_t bits) {
  const auto value = std::bit_cast<float>(bits);
  return std::isfinite(value) ? value : 1;
}

RC_GTEST_PROP(EdgeFiles, ReadBackExactly, (bool weighted)) {
  const auto list = *awkward_names();
  const Names names = names_from(list);
  const auto node = rc::gen::resize(100, rc::gen::inRange<NodeId>(0, list.size()));
  std::vector<Edge> edges = *rc::gen::resize(
      5, rc::gen::container<std::vector<Edge>>(rc::gen::construct<Edge>(node, node)));
  edges.push_back({0, 1});
  const auto weights = *rc::gen::container<std::vector<float>>(
      weighted ? edges.size() : 0, rc::gen::element(1.0F, 0.1F, 1e-30F, 1082040960.0F));
  const Scratch scratch;
  OutputFile file(scratch / "edges");
  write_edges(file, names, edges, weights);
  file.commit();
  RC_LOG() << read_file(file.path());
  RC_ASSERT((read_pairs(file.path(), names) == edges));

  const Graph read = read_graph(file.path(), {.directed = true});
  for (Edge& edge : edges) {
    edge = {read.names().find(list[edge.source]).value_or(kNoNode),
            read.names().find(list[edge.target]).value_or(kNoNode)};
  }
  const Graph written(read.names(), edges, weights, {.directed = true});
  RC_ASSERT(std::ranges::equal(read.offsets(), written.offsets()));
  RC_ASSERT(std::ranges::equal(read.neighbors(), written.neighbors()));
  RC_ASSERT(std::ranges::equal(read.weights(), written.weights()));
}

RC_GTEST_PROP(VectorFiles, ReadBackExactlyOrAreRefusedBeforehand, ()) {
  const Names names = names_from(*awkward_names());
  Matrix<float> vectors(names.size(), *rc::gen::element(1, 2, 10));
  for (float& value : vectors.values()) {
    value = float_from_bits(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>()));
  }
  const Scratch scratch;
  int formats = 0;
  for (const char* name : {"v.txt", "v.bin", "v.tsv", "v.csv", "v.npy", "v.npz"}) {
    std::optional<VectorWriter> writer;
    try {
      writer.emplace(scratch / name, names);
    } catch (const InputError&) {
      continue;
    }
    writer->write(vectors.view());
    RC_LOG() << name << '\n';
    const NamedVectors read = read_vectors(scratch / name);
    RC_ASSERT((read.names == names));
    RC_ASSERT(std::ranges::equal(read.vectors.values(), vectors.values()));
    ++formats;
  }
  RC_ASSERT(formats > 0);
}

class NamedFiles : public ::testing::Test {
 protected:
  std::filesystem::path file(std::string_view text) const { return scratch.write("f", text); }

  Scratch scratch;
  const Names names = names_from({"ann", "bob", "7"});
};

TEST_F(NamedFiles, PlainEdgesAreWrittenPlainly) {
  OutputFile out(scratch / "edges");
  write_edges(out, names, std::vector<Edge>{{2, 0}, {0, 1}}, std::vector{0.1F, 2.0F});
  out.commit();
  EXPECT_EQ(read_file(out.path()), "7\tann\t0.1\nann\tbob\t2\n");
}

TEST_F(NamedFiles, PairsKeepTheirOrderAndMustBeKnown) {
  EXPECT_THAT(read_pairs(file("Target,Source\nann,7.0\nann,bob\nann,bob\n"), names),
              ElementsAre(Edge{2, 0}, Edge{1, 0}, Edge{1, 0}));
  expect_input_error([&] { read_pairs(file("ann bob\nbob eve\n"), names); }, "line 2: .*'eve'");
}

TEST_F(NamedFiles, PairsBelowAnyHeaderAndInAnyColumns) {
  EXPECT_THAT(read_pairs(file("boss,clerk\nann,bob\n"), names), ElementsAre(Edge{0, 1}));
  const auto three = file("p,q,r\n7,7,7\n");
  expect_input_error([&] { read_pairs(three, names); }, "columns.source and columns.target");
  EXPECT_THAT(read_pairs(file("p,q,r\nann,7,bob\n"), names, {}, {"r", "1"}),
              ElementsAre(Edge{1, 0}));
}

TEST_F(NamedFiles, PandasHeaderIsNoPair) {
  const auto path = file("0,1\n4,0\n1,3\n");
  expect_input_error([&] { read_pairs(path, Names::numbered(5)); }, "header = true");
  EXPECT_THAT(read_pairs(path, Names::numbered(5), {.header = true}),
              ElementsAre(Edge{4, 0}, Edge{1, 3}));
}

TEST_F(NamedFiles, ALoneFirstEdgeIsWrittenSoThatItIsNoHeader) {
  OutputFile out(scratch / "edges");
  write_edges(out, names_from({"boss", "clerk", "ann", "bob", "cy"}),
              std::vector<Edge>{{0, 1}, {2, 3}, {3, 4}, {4, 2}});
  out.commit();
  EXPECT_EQ(read_graph(out.path()).edge_count(), 4);
}

TEST_F(NamedFiles, RowsOfTotalsAreNotVectors) {
  for (const char* text : {"node,x,y\n1,0.5,-1\n2,2,3\nYhteensä,2.5,2\n",
                           "node,x,y\na,0.5,-1\nb,2,3\nGrand Total,2.5,2\n"}) {
    expect_input_error([&] { read_vectors(file(text)); }, "last row.*totals; remove it");
  }
  EXPECT_EQ(read_vectors(file("node,x,y\nTotal,2.5,2\na,0.5,-1\nb,2,3\n")).names.size(), 3);
  EXPECT_EQ(read_vectors(file("node,d0,d1\n1,1,0\n2,0,1\nall,5,3\n")).names.size(), 3);
  EXPECT_EQ(read_vectors(file("1 1 0\n2 0 1\n<unk> 5 3\n")).names.size(), 3);  // GloVe's.
  EXPECT_EQ(read_vectors(file("a,1,0\nb,0,1\ntotal,5,3\n")).names.size(), 3);
  EXPECT_EQ(read_vectors(file("a,1,0\nb,0,1\nc,1,1\n")).names.size(), 3);
}

TEST_F(NamedFiles, LabelsHoweverSaved) {
  for (const char* text :
       {"7 10\nann 10\nann 2\neve 5\nann 2\n",
        "Class;Node\r\n10;7\r\n2;ann\r\n10;ann\r\n5;eve\r\n;bob\r\n",
        ",id,label\n0,7,10.0\n1,ann,10.0\n2,ann,2.0\n3,eve,5.0\n4,bob,nan\n",
        "ann 10 2\n7 10\neve 5\n", "Title\nid,age,group\n7,1,10\nann,1,2\nann,1,10\neve,1,5\n"}) {
    SCOPED_TRACE(text);
    const Labels labels = read_labels(file(text), names);
    EXPECT_EQ(labels.class_names, names_from({"2", "10"}));
    EXPECT_THAT(labels.classes, ElementsAre(ElementsAre(0, 1), ElementsAre(), ElementsAre(1)));
    EXPECT_EQ(labels.unknown_nodes, 1);
  }
  const Labels linqs =
      read_labels(file("bob\t0\t1\tRule Learning\nann\t1\t1\tCase Based\n"), names);
  EXPECT_EQ(linqs.class_names, names_from({"Rule Learning", "Case Based"}));
  EXPECT_THAT(read_labels(file("ann x\n7 1\n"), names).classes[0], ElementsAre(0));
}

TEST_F(NamedFiles, OneColumnLabelsTheNodesByTheirNumbers) {
  for (const char* text : {"4\n9\n4\n", "label\nx\ny\nx\n"}) {
    EXPECT_THAT(read_labels(file(text), names_from({"1", "0", "2"})).classes,
                ElementsAre(ElementsAre(1), ElementsAre(0), ElementsAre(0)));
  }
  expect_input_error([&] { read_labels(file("4\n9\n4\n"), Names::numbered(4)); },
                     "3 rows do not fit");
}

TEST_F(NamedFiles, PandasHeaderIsNoLabel) {
  const Names nodes = Names::numbered(3);
  for (const char* text : {"0,1\n0,4\n1,9\n2,4\n", "0\n4\n9\n4\n"}) {
    expect_input_error([&] { read_labels(file(text), nodes); }, "header = true");
    EXPECT_THAT(read_labels(file(text), nodes, {.table = {.header = true}}).classes,
                ElementsAre(ElementsAre(0), ElementsAre(1), ElementsAre(0)));
  }
  EXPECT_EQ(read_labels(file("0,1\n1,9\n2,1\n"), nodes).class_names, names_from({"1", "9"}));
}

TEST_F(NamedFiles, LabelsThatAreOffByOneAreRefused) {
  expect_input_error([&] { read_labels(file("1,a\n2,b\n3,a\n"), Names::numbered(3)); },
                     "from 1.*row of node 3");
  expect_input_error([&] { read_labels(file("0,a\n1,b\n"), names_from({"1", "2"})); }, "from 0");
  EXPECT_THAT(read_labels(file("1,a\n2,b\n"), Names::numbered(3)).classes[2], ElementsAre(1));
}

TEST_F(NamedFiles, EveryReaderRefusesALineOverTheLimit) {
  std::string text = "ann bob\n";
  text.append(std::size_t{16} << 20, 'x').append(" 1\n");
  const auto path = file(text);
  const std::string pattern = "line 2: .*limit of 16 MiB";
  expect_input_error([&] { read_graph(path); }, pattern);
  expect_input_error([&] { read_pairs(path, names); }, pattern);
  expect_input_error([&] { read_labels(path, names); }, pattern);
  expect_input_error([&] { read_vectors(path); }, pattern);
  expect_input_error([&] { read_features(path, Graph(names, {})); }, pattern);
}

TEST_F(NamedFiles, BadLabelsAreRefused) {
  expect_input_error([&] { read_labels(file("ann 1\nbob\n7 1\n"), names); }, "line 2: too few");
  expect_input_error([&] { read_labels(file("eve 1\n"), names); }, "none of its 1 nodes");
  expect_input_error([&] { read_labels(file(""), names); }, "no labels");
  const auto gephi = file("Id,Label,modularity_class\nann,Ann,3\n");
  expect_input_error([&] { read_labels(gephi, names); }, "label_column");
  EXPECT_EQ(read_labels(gephi, names, {.label_column = "3"}).class_names[0], "3");
}

TEST_F(NamedFiles, VectorsHoweverSaved) {
  for (const char* text : {"2 2\r\na b 0.5 -1 \r\n7 2 3e0 \r\n", ",0,1\na b,0.5,-1\n7,2,3\n",
                           "a b\t0.5\t-1\n7\t2\t3", "x,y,note,node\n0.5,-1,ok,a b\n2,3,ok,7\n",
                           "Name;X;Y\na b;0,5;-1\n7;2;3\n", ",id,x,y\n0,a b,0.5,-1\n1,7,2,3\n"}) {
    SCOPED_TRACE(text);
    const NamedVectors read = read_vectors(file(text));
    EXPECT_EQ(read.names, names_from({"a b", "7"}));
    EXPECT_THAT(read.vectors.values(), ElementsAre(0.5, -1, 2, 3));
  }
}

TEST_F(NamedFiles, BadVectorsAreRefused) {
  for (const auto& [text, pattern] : std::initializer_list<std::pair<const char*, const char*>>{
           {"2 1\na 1\n", "declares 2 vectors"},
           {"2 2\na 1 2\nb 1\n", "line 3: 1 values"},
           {"1 2\na 1 2 3\n", "line 2: 3 values"},
           {"1 1\na nan\n", "line 2: .*finite"},
           {"2 1\na 1\na 2\n", "two vectors"},
           {"99999999999 99999999999\n", "declares"},
           {"0.5 0.1\n0.2 0.3\n", "name"},
           {"", "no vectors"}}) {
    const auto path = file(text);
    expect_input_error([&] { read_vectors(path); }, pattern);
  }
  expect_input_error([&] { read_vectors(scratch.write("v.bin", "99999999999 99999\nx")); },
                     "too short");
}

TEST_F(NamedFiles, TheWriterRefusesEarlyAndNamesAFormatThatWorks) {
  const auto refuse = [&](const char* path, const char* name, const char* pattern) {
    expect_input_error([&] { VectorWriter(scratch / path, names_from({name})); }, pattern);
  };
  refuse("v.txt", "New York", "'New York'.*space.*\\.tsv");
  refuse("v.npz", "Jos\xE9", "not UTF-8.*\\.tsv");
  refuse("v.vectors", "a", "\\.npy");
  EXPECT_THROW(VectorWriter(scratch / "no/v.txt", names), OutputError);
  Matrix<float> vectors(3, 1);
  vectors.values()[1] = NAN;
  expect_input_error([&] { VectorWriter(scratch / "v.npy", names).write(vectors.view()); },
                     "'bob'");
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST_F(NamedFiles, StridedVectorsGiveTheSameTextAtAnyThreadCount) {
  Matrix<float> wide(300, 769);
  for (std::size_t at = 0; at < wide.values().size(); ++at) {
    wide.values()[at] = static_cast<float>(at) / 4;
  }
  const MatrixView<const float> view{wide.values().data(), 300, 768, 769};
  VectorWriter(scratch / "1.txt", Names::numbered(300)).write(view, 1);
  VectorWriter(scratch / "3.txt", Names::numbered(300)).write(view, 3);
  VectorWriter(scratch / "v.csv", Names::numbered(300)).write(view);
  VectorWriter(scratch / "v.npz", Names::numbered(300)).write(view);
  EXPECT_THAT(read_file(scratch / "1.txt").substr(0, 30),
              ::testing::StartsWith("300 768\n0 0 0.25 0.5"));
  EXPECT_TRUE(read_file(scratch / "1.txt") == read_file(scratch / "3.txt"));
  for (const char* name : {"3.txt", "v.csv", "v.npz"}) {
    EXPECT_TRUE(std::ranges::equal(read_vectors(scratch / name).vectors.row(299), view.row(299)));
  }
}

}  // namespace
}  // namespace advgpu::test
