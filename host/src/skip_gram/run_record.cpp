#include "host/src/skip_gram/run_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "advgpu/errors.hpp"

namespace advgpu {
namespace {

template <typename Options, typename Visit>
void for_each_option(Options& options, Visit visit) {
  visit("model", options.model);
  visit("adversary", options.adversary);
  visit("preset", options.preset);
  visit("dim", options.dim);
  visit("epochs", options.epochs);
  visit("clean_epochs", options.clean_epochs);
  visit("window", options.window);
  visit("length", options.length);
  visit("negatives", options.negatives);
  visit("batch", options.batch);
  visit("rate", options.rate);
  visit("lambda", options.lambda);
  visit("radius", options.radius);
  visit("epsilon", options.epsilon);
  visit("p", options.p);
  visit("q", options.q);
  visit("plus", options.plus);
  visit("restart", options.restart);
  visit("smoothing", options.smoothing);
  visit("weights", options.weights);
  visit("raw", options.raw);
  visit("seed", options.seed);
}

std::span<const std::string_view> names_of(Method /*tag*/) { return kMethodNames; }
std::span<const std::string_view> names_of(Adversary /*tag*/) { return kAdversaryNames; }
std::span<const std::string_view> names_of(Preset /*tag*/) { return kPresetNames; }
std::span<const std::string_view> names_of(Weights /*tag*/) { return kWeightsNames; }

template <typename T>
ArchiveHeader encode(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? encode(*value) : ArchiveHeader();
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value)[static_cast<std::size_t>(value)];
  } else if constexpr (std::is_same_v<T, float>) {
    // Its shortest digits, where widening it would print 0.1 as 0.10000000149.
    return ArchiveHeader::parse(fmt::format("{}", value), nullptr, false);
  } else {
    return value;
  }
}

template <typename T>
void decode(const ArchiveHeader& json, T& value) {
  if constexpr (requires { value.has_value(); }) {
    decode(json, value.emplace());
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(value);
    value = static_cast<T>(std::ranges::find(names, json.get<std::string>()) - names.begin());
  } else {
    value = json.get<T>();
  }
}

ArchiveHeader encode_options(const SkipGramOptions& options) {
  ArchiveHeader object;
  for_each_option(options, [&](const char* name, const auto& value) {
    if (ArchiveHeader json = encode(value); !json.is_null()) object[name] = std::move(json);
  });
  return object;
}

}  // namespace

std::string to_json(const SkipGramOptions& options) {
  validate(options);
  return encode_options(options).dump();
}

ArchiveHeader to_header(const RunRecord& record) {
  ArchiveHeader history = ArchiveHeader::array();
  for (const EpochReport& epoch : record.history) {
    history.push_back({{"loss", epoch.loss},
                       {"adversarial_loss", epoch.adversarial_loss},
                       {"mean_norm", epoch.mean_norm},
                       {"radius", epoch.radius}});
  }
  return {{"kind", kSkipGramKind},       {"options", encode_options(record.options)},
          {"directed", record.directed}, {"graph_fingerprint", record.graph_fingerprint},
          {"history", history},          {"step", record.step},
          {"radius", record.radius},     {"init_fingerprint", record.init_fingerprint},
          {"given", record.given},       {"aligned", record.aligned}};
}

RunRecord read_run_record(const ArchiveReader& archive) {
  RunRecord run = archive.from_header([](const ArchiveHeader& header) {
    RunRecord record{.directed = header.at("directed"),
                     .graph_fingerprint = header.at("graph_fingerprint"),
                     .init_fingerprint = header.value("init_fingerprint", std::uint64_t{0}),
                     .given = header.value("given", std::vector<std::string>()),
                     .step = header.at("step"),
                     .radius = header.at("radius"),
                     .aligned = header.value("aligned", false)};
    for_each_option(record.options, [&](const char* name, auto& value) {
      if (header.at("options").contains(name)) decode(header.at("options").at(name), value);
    });
    // Where a file names no smoothing, its run had none. Nor did it balance weights unless it says
    // so.
    if (!record.options.raw) record.options.smoothing = record.options.smoothing.value_or(0);
    record.options.weights = record.options.weights.value_or(Weights::as_given);
    for (const ArchiveHeader& epoch : header.at("history")) {
      record.history.push_back({epoch.at("loss"), epoch.at("adversarial_loss"),
                                epoch.at("mean_norm"), epoch.at("radius")});
    }
    return record;
  });
  try {
    validate(run.options);
  } catch (const OptionError& error) {
    archive.fail(error.what());
  }
  return run;
}

std::vector<std::string> given_options(const SkipGramOptions& options) {
  std::vector<std::string> names;
  for_each_option(options, [&](const char* name, const auto& value) {
    if constexpr (requires { value.has_value(); }) {
      if (value) names.emplace_back(name);
    }
  });
  return names;
}

SkipGramOptions with_saved_defaults(SkipGramOptions options, const CheckpointFile& file) {
  if (file.saved() == nullptr) return options;
  const RunRecord saved = read_run_record(*file.saved());
  const auto inherit = [&](const char* name, auto member) {
    if (!(options.*member) && std::ranges::count(saved.given, name) == 0) {
      options.*member = saved.options.*member;
    }
  };
  inherit("epochs", &SkipGramOptions::epochs);
  inherit("clean_epochs", &SkipGramOptions::clean_epochs);
  inherit("window", &SkipGramOptions::window);
  inherit("batch", &SkipGramOptions::batch);
  inherit("rate", &SkipGramOptions::rate);
  inherit("radius", &SkipGramOptions::radius);
  inherit("weights", &SkipGramOptions::weights);
  if (!options.raw && !options.smoothing) options.smoothing = saved.options.smoothing;
  return options;
}

void resume_record(RunRecord& run, const Names& names, const CheckpointFile& file) {
  if (file.saved() == nullptr) return;
  const ArchiveReader& archive = *file.saved();
  RunRecord saved = read_run_record(archive);
  if (saved.graph_fingerprint != run.graph_fingerprint || archive.names() != names) {
    archive.fail("cannot resume: the checkpoint is from another graph");
  }
  if (saved.init_fingerprint != run.init_fingerprint) {
    archive.fail("cannot resume: the checkpoint was trained with another --init or --freeze");
  }
  // These two change only what is written out.
  saved.options.raw = run.options.raw;
  saved.options.smoothing = run.options.smoothing;
  file.require_same_options(encode_options(saved.options), encode_options(run.options));
  run = std::move(saved);
}

}  // namespace advgpu
