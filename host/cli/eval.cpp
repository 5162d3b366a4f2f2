#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "advgpu/errors.hpp"
#include "advgpu/evaluate.hpp"
#include "advgpu/labels.hpp"
#include "advgpu/ranking.hpp"
#include "advgpu/vector_files.hpp"
#include "commands.hpp"
#include "flags.hpp"
#include "graph_flags.hpp"
#include "progress_bar.hpp"
#include "spelling.hpp"

namespace advgpu::cli {
namespace {

struct EvalVectors {
  std::string path;
  TableOptions layout;

  void add_to(CLI::App& command) {
    command.add_option("VECTORS", path, "A file of vectors, in any format that train writes")
        ->required();
    add_separator_flag(command, "--vectors-separator", layout.separator,
                       "The character between the columns of VECTORS");
    add_choice_flags(command, "--vectors-header,!--no-vectors-header", layout.header,
                     "Whether the first row of VECTORS names the columns");
  }

  /// The files share their names and their way of writing numbers, but seldom their layout.
  NamedVectors read(const TableOptions& shared) const try {
    return read_vectors(path, {layout.separator, layout.header, shared.comments, shared.decimal});
  } catch (const InputError& error) {
    throw with_own_layout_flags(error, "vectors_");
  }
};

/// Prints figures as JSON, or one to a line.
void print_scores(const Json& scores, bool json) {
  if (json) {
    print_json(scores);
    return;
  }
  for (const auto& item : scores.items()) {
    const Json& value = item.value();
    fmt::print("{:<15}{}\n", item.key(),
               value.is_number_float() ? fmt::format("{:.2f}", value.get<double>()) : value.dump());
  }
}

/// What `eval classify` and `eval cluster` share.
template <typename Options>
struct LabelledFlags {
  EvalVectors vectors;
  std::string labels;
  LabelOptions reading;
  Options options;
  bool json = false;

  void add_to(CLI::App& command) {
    vectors.add_to(command);
    command.add_option("LABELS", labels, "A table whose rows give a node and one of its labels")
        ->required();
    command
        .add_option("--node-column", reading.node_column,
                    "The column of the nodes in the file of labels, by name or by number from 1")
        ->group(kAmbiguityGroup);
    command
        .add_option("--label-column", reading.label_column,
                    "The column of the labels, by name or by number from 1")
        ->group(kAmbiguityGroup);
    add_table_flags(command, reading.table);
    add_seed_flag(command, options.seed);
    add_threads_flag(command, options.threads);
    add_json_flag(command, json);
  }

  /// Returns what `evaluate` does, and a summary of the labels.
  auto run(const auto& evaluate) const {
    const NamedVectors named = vectors.read(reading.table);
    const Labels known = read_labels(labels, named.names, reading);
    if (known.unknown_nodes > 0) {
      fmt::print(stderr, "Left out {} labelled nodes that have no vector\n", known.unknown_nodes);
    }
    const auto has_label = [](const auto& classes) { return !classes.empty(); };
    ProgressBar bar;
    Options watched = options;
    watched.progress = bar.callback();
    return std::pair(evaluate(named.vectors.view(), known, watched),
                     Json{{"nodes", std::ranges::count_if(known.classes, has_label)},
                          {"classes", known.class_names.size()},
                          {"left_out", known.unknown_nodes}});
  }
};

void run_classify(const LabelledFlags<ClassifyOptions>& flags) {
  auto [results, summary] = flags.run(evaluate_classes);
  if (!flags.json) {
    fmt::print("{:<8}{:<16}{}\n", "ratio", "micro F1", "macro F1");
    for (const auto& [ratio, repeats, micro, macro] : results) {
      fmt::print("{:<8}{:5.2f} ± {:<8.2f}{:5.2f} ± {:.2f}\n", ratio, micro.mean, micro.deviation,
                 macro.mean, macro.deviation);
    }
    return;
  }
  Json rows = Json::array();
  for (const auto& [ratio, repeats, micro, macro] : results) {
    rows.push_back({{"ratio", ratio},
                    {"repeats", repeats},
                    {"micro_f1", micro.mean},
                    {"micro_f1_sd", micro.deviation},
                    {"macro_f1", macro.mean},
                    {"macro_f1_sd", macro.deviation}});
  }
  if (rows.size() == 1) summary.update(rows.front());
  summary["results"] = rows;
  print_json(summary);
}

void add_classify_command(CLI::App& eval) {
  CLI::App& command = *eval.add_subcommand("classify", "Predict labels with a linear SVM");
  const auto flags = std::make_shared<LabelledFlags<ClassifyOptions>>();
  ClassifyOptions& options = flags->options;
  command
      .add_option("--ratio,--ratios", options.ratios,
                  "The shares of the labelled nodes to train on, such as 0.1,0.5")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->capture_default_str();
  command.add_option("--repeats", options.repeats,
                     "The number of random splits (default: 5, or 10 with --paper)");
  command.add_flag("--paper", options.paper,
                   "Follow Dai et al.: do not scale the vectors, and fit no intercept");
  flags->add_to(command);
  command.callback([flags] { run_classify(*flags); });
}

void add_cluster_command(CLI::App& eval) {
  CLI::App& command = *eval.add_subcommand("cluster", "Compare k-means clusters with labels");
  const auto flags = std::make_shared<LabelledFlags<ClusterOptions>>();
  command
      .add_option("--starts", flags->options.starts,
                  "The number of k-means runs. The one with the tightest clusters is scored")
      ->capture_default_str();
  flags->add_to(command);
  command.callback([flags] {
    auto [scores, summary] = flags->run(evaluate_clusters);
    summary.update({{"accuracy", scores.accuracy},
                    {"nmi", scores.nmi},
                    {"macro_f1", scores.macro_f1},
                    {"precision", scores.precision},
                    {"ari", scores.ari},
                    {"mean_distance", scores.mean_distance}});
    print_scores(summary, flags->json);
  });
}

struct LinkFlags {
  EvalVectors vectors;
  std::string edges;
  std::string non_edges;
  std::vector<std::string> fit;
  TableOptions table;
  PairColumns columns;
  unsigned threads = 0;
  bool json = false;
};

void print_link_scores(const LinkExamples& test, const LinkScores& scores, bool json) {
  Json figures{{"edges", test.edges.size()},
               {"non_edges", test.non_edges.size()},
               {"auc", scores.auc},
               {"ap", scores.average_precision}};
  const std::size_t lacking = scores.edges_without_vector + scores.non_edges_without_vector;
  const auto or_null = [](std::optional<double> score) { return score ? Json(*score) : Json(); };
  if (json) {
    figures.update({{"pairs_without_vector", lacking},
                    {"edges_without_vector", scores.edges_without_vector},
                    {"non_edges_without_vector", scores.non_edges_without_vector},
                    {"auc_with_vectors", or_null(scores.auc_with_vectors)},
                    {"ap_with_vectors", or_null(scores.average_precision_with_vectors)}});
  }
  print_scores(figures, json);
  if (json || lacking == 0) return;
  const auto share = [](std::size_t part, std::size_t all) {
    return fmt::format("{} ({:.0f}%)", part, 100.0 * double(part) / double(all));
  };
  fmt::print("{} of the pairs touch a node with no vector: {} of the edges and {} of the others.\n",
             share(lacking, test.edges.size() + test.non_edges.size()),
             share(scores.edges_without_vector, test.edges.size()),
             share(scores.non_edges_without_vector, test.non_edges.size()));
  if (scores.auc_with_vectors && scores.average_precision_with_vectors) {
    fmt::print("Without them, the AUC is {:.2f} and the AP is {:.2f}.\n", *scores.auc_with_vectors,
               *scores.average_precision_with_vectors);
  } else {
    fmt::print("Without them, there are not both edges and non-edges to rank.\n");
  }
}

void run_link(const LinkFlags& flags) {
  const NamedVectors named = flags.vectors.read(flags.table);
  const auto read = [&](const std::string& path) {
    return read_pairs(path, named.names, flags.table, flags.columns, UnknownNodes::keep);
  };
  const std::vector<Edge> edges = read(flags.edges);
  const std::vector<Edge> non_edges = read(flags.non_edges);
  ProgressBar bar;
  LinkOptions options{.threads = flags.threads, .progress = bar.callback()};
  std::vector<Edge> fit_edges;
  std::vector<Edge> fit_non_edges;
  if (!flags.fit.empty()) {
    fit_edges = read(flags.fit[0]);
    fit_non_edges = read(flags.fit[1]);
    options.fit = LinkExamples{fit_edges, fit_non_edges};
  }
  const LinkScores scores = evaluate_links(named.vectors.view(), {edges, non_edges}, options);
  bar.clear();
  print_link_scores({edges, non_edges}, scores, flags.json);
}

void add_link_command(CLI::App& eval) {
  CLI::App& command = *eval.add_subcommand("link", "Rank held-out edges against non-edges");
  const auto flags = std::make_shared<LinkFlags>();
  flags->vectors.add_to(command);
  command.add_option("POS", flags->edges, "A file of held-out edges, such as test-pos.tsv")
      ->required();
  command
      .add_option("NEG", flags->non_edges,
                  "A file of pairs that are not edges, such as test-neg.tsv")
      ->required();
  command
      .add_option("--fit", flags->fit,
                  "Fit an SVM to these edges and non-edges, such as train.tsv and train-neg.tsv, "
                  "and score with it instead of dot products")
      ->expected(2)
      ->allow_extra_args(false)
      ->option_text("POS NEG");
  add_end_flags(command, flags->columns.source, flags->columns.target);
  add_table_flags(command, flags->table);
  add_threads_flag(command, flags->threads);
  add_json_flag(command, flags->json);
  command.callback([flags] { run_link(*flags); });
}

struct RankFlags {
  std::string table;
  std::string edges;
  ReadOptions reading{.unweighted = true};
  std::uint32_t k = 20;
  bool one_way = false;
  bool json = false;
};

void run_rank(const RankFlags& flags) {
  const NamedRanking ranking =
      read_ranking(flags.table, {.comments = flags.reading.table.comments});
  ReadOptions reading = flags.reading;
  if (flags.one_way || !node_sides(ranking.names).empty()) reading.bipartite = true;
  const RankScores scores = evaluate_ranking(ranking, read_graph(flags.edges, reading), flags.k);
  if (scores.unranked_nodes > 0) {
    fmt::print(stderr, "The table lacks {} of the nodes with a held-out edge, which score 0\n",
               scores.unranked_nodes);
  }
  print_scores({{"k", flags.k},
                {"nodes", scores.nodes},
                {"recall", scores.recall},
                {"ndcg", scores.ndcg},
                {"mrr", scores.mrr}},
               flags.json);
}

void add_rank_command(CLI::App& eval) {
  CLI::App& command = *eval.add_subcommand("rank", "Look for held-out edges in ranked lists");
  const auto flags = std::make_shared<RankFlags>();
  command.add_option("TABLE", flags->table, "The lists, as predict or neighbors writes them")
      ->required();
  command.add_option("POS", flags->edges, "Held-out edges, such as test-pos.tsv")->required();
  command.add_option("-k", flags->k, "The number of ranks that count")
      ->check(CLI::Range(std::size_t{1}, kMaxNodes))
      ->capture_default_str();
  command.add_flag("--one-way,--directed,--bipartite", flags->one_way,
                   "An edge counts only for its source; names with sides imply it");
  command
      .add_flag_callback(
          "--no-bipartite", [flags] { flags->reading.bipartite = false; },
          "The two columns of POS hold one kind of node")
      ->group(kAmbiguityGroup);
  add_end_flags(command, flags->reading.source_column, flags->reading.target_column);
  add_table_flags(command, flags->reading.table);
  add_json_flag(command, flags->json);
  command.callback([flags] { run_rank(*flags); });
}

}  // namespace

void add_eval_command(CLI::App& app) {
  CLI::App& eval = *app.add_subcommand(
      "eval", "Score vectors on classes, links or clusters, or score a ranking");
  eval.require_subcommand(1);
  add_classify_command(eval);
  add_link_command(eval);
  add_rank_command(eval);
  add_cluster_command(eval);
}

}  // namespace advgpu::cli
