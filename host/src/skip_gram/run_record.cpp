#include "host/src/skip_gram/run_record.hpp"

#include <algorithm>

#include "advgpu/errors.hpp"
#include "host/src/run/option_json.hpp"

namespace advgpu {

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

RunRecord read_run_record(const ArchiveReader& archive) try {
  RunRecord run = archive.from_header([](const ArchiveHeader& header) {
    RunRecord record{.options = decode_options<SkipGramOptions>(header.at("options")),
                     .directed = header.at("directed"),
                     .graph_fingerprint = header.at("graph_fingerprint"),
                     .init_fingerprint = header.value("init_fingerprint", std::uint64_t{0}),
                     .given = header.value("given", std::vector<std::string>()),
                     .step = header.at("step"),
                     .radius = header.at("radius"),
                     .aligned = header.value("aligned", false)};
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
  validate(run.options);
  return run;
} catch (const OptionError& error) {
  archive.fail(error.what());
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
