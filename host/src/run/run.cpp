#include "host/src/run/run.hpp"

#include <fmt/format.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "advgpu/output_file.hpp"

namespace advgpu {
namespace {

bool holds_unfinished_run(const std::filesystem::path& path) try {
  return is_model_file(path) && !ModelReader(path, {}).header().finished;
} catch (const InputError&) {
  return false;
}

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

void Run::open(bool resume) {
  if (!is_saved()) {
    if (!resume && every_ == 0) return;
    throw OptionError(fmt::format("{} and {} need a {}", mention("resume"),
                                  mention("checkpoint_every"), mention("checkpoint")));
  }
  if (OutputFile(path_).is_stream()) throw OptionError("a checkpoint must be a file");
  if (!resume && holds_unfinished_run(path_)) {
    throw OptionError(
        fmt::format("{} holds an unfinished run; add {} to go on with it, or delete it",
                    path_.string(), mention("resume", "true")));
  }
  if (!resume || !std::filesystem::exists(path_)) return;
  if (saved_.emplace(path_, header_.kind).header().options.empty()) {
    saved_->fail("cannot resume: the file holds an encoder alone");
  }
}

std::string Run::with_saved_options(const std::string& asked) {
  const ModelHeader& file = saved_.value().header();
  const auto saved = nlohmann::ordered_json::parse(file.options);
  auto options = nlohmann::ordered_json::parse(asked);
  for (const auto& option : saved.items()) {
    const std::string& name = option.key();
    const bool differs = options.contains(name) && options[name] != option.value();
    // Defaults for another model or preset would only give a confusing error.
    if (differs && !is_among(header_.given, name) && !is_among(output_only_, name)) return asked;
    const bool inherits = !is_among(file.given, name) || is_among(output_only_, name);
    if (inherits && !options.contains(name)) options[name] = option.value();
  }
  return options.dump();
}

void Run::require_same_options(const std::string& saved, const std::string& resolved) {
  const auto before = nlohmann::ordered_json::parse(saved);
  const auto now = nlohmann::ordered_json::parse(resolved);
  for (const auto* options : {&now, &before}) {
    for (const auto& option : options->items()) {
      const auto text = [&](const nlohmann::ordered_json& json) {
        return json.contains(option.key()) ? json.at(option.key()).dump() : "unset";
      };
      if (text(before) == text(now) || is_among(output_only_, option.key())) continue;
      saved_.value().fail(
          fmt::format("cannot resume: the checkpoint was trained with {} {}, not {}",
                      mention(option.key()), text(before), text(now)));
    }
  }
}

void Run::add_input(const std::string& key, std::uint64_t hash, const std::string& what) {
  header_.inputs[key] = hash;
  if (!saved_) return;
  const auto found = saved_->header().inputs.find(key);
  if (found == saved_->header().inputs.end() || found->second != hash) {
    saved_->fail("cannot resume: the checkpoint was trained with another " + what);
  }
}

void Run::add_names(const Names& names, const std::string& what) {
  names_ = &names;
  if (saved_ && saved_->names() != names) {
    saved_->fail("cannot resume: the checkpoint was trained with another " + what);
  }
}

void Run::loop(Trainable& model) {
  if (saved_) {
    header_.given = saved_->header().given;
    saved_->restore(model.state(), backend_);
    model.resume(*saved_);
    saved_.reset();
  }
  const std::function<void()> report = [&] {
    if (model.report()) return;
    save(model, false);
    throw Cancelled("training was cancelled");
  };
  while (!model.is_finished()) {
    report();
    const std::size_t before = model.finished_epochs();
    model.advance(every_ != 0 ? kernels::round_up(before + 1, every_)
                              : std::numeric_limits<std::size_t>::max(),
                  report);
    const std::size_t done = model.finished_epochs();
    if (done == before || model.is_finished() || !is_due(done)) continue;
    try {
      save(model, false);
    } catch (const OutputError& error) {
      if (save_failed_) save_failed_(error);
    }
    saved_at_ = std::chrono::steady_clock::now();
  }
}

bool Run::is_due(std::size_t finished_epochs) const {
  if (every_ != 0) return finished_epochs % every_ == 0;
  return std::chrono::steady_clock::now() - saved_at_ >= std::chrono::minutes(1);
}

void Run::save(const Trainable& model, bool finished,
               const std::vector<StateList::Array>& outputs) {
  if (!is_saved()) return;
  const kernels::NamedPhase phase(backend_, "save the checkpoint");
  header_.finished = finished;
  header_.history = model.metrics();
  header_.facts = model.facts();
  std::vector<StateList::Array> arrays = model.state().arrays();
  arrays.insert(arrays.end(), outputs.begin(), outputs.end());
  const Names none;
  write_model_file(path_, header_, names_ != nullptr ? *names_ : none, arrays, &backend_);
}

}  // namespace advgpu
