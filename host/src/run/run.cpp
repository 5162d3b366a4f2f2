#include "host/src/run/run.hpp"

#include <fmt/format.h>

#include <limits>

#include "advgpu/output_file.hpp"

namespace advgpu {
namespace {

bool holds_unfinished_run(const std::filesystem::path& path) try {
  if (!is_model_file(path)) return false;
  ModelReader file(path, {});
  if (file.header().finished) return false;
  file.read_arrays(
      [](std::string_view /*name*/) { return false; });  // A damaged run is lost already.
  return true;
} catch (const InputError&) {
  return false;
}

bool is_among(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// Returns words such as "with dim 8, not 16".
std::string difference_text(const OptionInfo& option, const std::optional<OptionValue>& before,
                            const std::optional<OptionValue>& now) {
  const auto text = [](const OptionValue& value) {
    return std::visit([](auto held) { return fmt::format("{}", held); }, value);
  };
  if (!before || before == OptionValue(false)) return "without " + mention(option.name);
  if (before == OptionValue(true)) return "with " + mention(option.name, "true");
  return fmt::format("with {} {}{}", mention(option.name), text(*before),
                     now ? ", not " + text(*now) : "");
}

}  // namespace

void Run::open(bool resume) {
  if (!is_saved()) {
    if (!resume && every_ == 0) return;
    throw OptionError(fmt::format("{} and {} need a {}", mention("resume"),
                                  mention("checkpoint_every"), mention("checkpoint")));
  }
  if (group_.is_first() && OutputFile(path_).is_stream())
    throw OptionError("a checkpoint must be a file");
  if (group_.is_first() && !resume && holds_unfinished_run(path_)) {
    throw OptionError(
        fmt::format("{} holds an unfinished run; add {} to go on with it, or delete it",
                    path_.string(), mention("resume", "true")));
  }
  if (!resume || !std::filesystem::exists(path_)) return;
  if (saved_.emplace(path_, header_.kind).header().options.empty()) {
    saved_->fail("cannot resume: the file holds an encoder alone");
  }
}

OptionValues Run::with_saved_defaults(const OptionValues& asked) {
  for (const auto& [option, value] : asked) {
    if (option->optional && value) header_.given.emplace_back(option->name);
  }
  if (!saved_) return asked;
  OptionValues values = saved_->options(asked);
  for (std::size_t row = 0; row < asked.size(); ++row) {
    const auto& [option, now] = asked[row];
    std::optional<OptionValue>& value = values[row].second;
    const bool may_change = is_among(output_only_, option->name);
    // The saved defaults may clash with other options, and set_options() will name the real cause.
    if (now && now != value && !may_change) return asked;
    if (now || (!may_change && is_among(saved_->header().given, option->name))) value = now;
  }
  return values;
}

void Run::set_options(const OptionValues& resolved) {
  header_.options = values_json(resolved);
  if (!saved_) return;
  const OptionValues saved = saved_->options(resolved);
  // A default may differ only because an option that was given does, so those are compared first.
  for (const bool only_given : {true, false}) {
    for (std::size_t row = 0; row < saved.size(); ++row) {
      const auto& [option, now] = resolved[row];
      const bool is_given = !option->optional || is_among(header_.given, option->name) ||
                            is_among(saved_->header().given, option->name);
      if (now == saved[row].second || is_among(output_only_, option->name) ||
          (only_given && !is_given))
        continue;
      saved_->fail("cannot resume: the checkpoint was trained " +
                   difference_text(*option, saved[row].second, now));
    }
  }
  header_.given = saved_->header().given;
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

void Run::require_same_checkpoint() {
  const std::string header = saved_ ? header_json(saved_->header()) : "";
  const std::uint32_t hash = extend_checksum(0, std::as_bytes(std::span(header)));
  group_.require_same({{mention("checkpoint"), is_saved() ? "one" : "none"},
                       {mention("checkpoint_every"), std::to_string(every_)},
                       {"the checkpoint to resume, which must be in a folder that they share",
                        saved_ ? fmt::format("one with the hash {:08x}", hash) : "none"}});
}

void Run::train(Trainable& model) {
  group_.together([&] {
    if (!saved_) return;
    saved_->restore(model.state(), backend_);
    model.resume(*saved_);
    saved_.reset();
  });
  const std::function<void()> report = [&] {
    bool stops = false;
    group_.together([&] { stops = !model.report(); });
    if (!group_.any(stops)) return;
    save(model);
    // An error that is thrown within together() counts as shared, so it strands no worker.
    group_.together([] { throw Cancelled("training was cancelled"); });
  };
  while (!model.is_finished()) {
    report();
    const std::size_t before = model.finished_epochs();
    model.advance(every_ != 0 ? kernels::round_up(before + 1, every_)
                              : std::numeric_limits<std::size_t>::max(),
                  report);
    const std::size_t done = model.finished_epochs();
    if (done == before || model.is_finished() || !group_.any(is_due(done))) continue;
    try {
      save(model);
    } catch (const OutputError& error) {
      group_.together([&] {
        if (save_failed_) save_failed_(error);
      });
    }
    saved_at_ = std::chrono::steady_clock::now();
  }
}

bool Run::is_due(std::size_t finished_epochs) const {
  if (every_ != 0) return finished_epochs % every_ == 0;
  return std::chrono::steady_clock::now() - saved_at_ >= std::chrono::minutes(1);
}

void Run::save(const Trainable& model) {
  begin_save(model, false);
  end_save({});
}

void Run::begin_save(const Trainable& model, bool finished) {
  if (!is_saved()) return;
  is_saving_ = true;
  header_.finished = finished;
  header_.history = model.metrics();
  header_.facts = model.facts();
  const Names none;
  attempt([&] { draft_.emplace(path_, header_, names_ != nullptr ? *names_ : none); });
  write_arrays(model.state().arrays());
}

void Run::end_save(const std::vector<StateList::Array>& outputs) {
  if (!std::exchange(is_saving_, false)) return;
  write_arrays(outputs);
  attempt([&] { draft_->commit(); });
  draft_.reset();
  group_.together([&] {
    if (draft_fault_) std::rethrow_exception(std::exchange(draft_fault_, nullptr));
  });
}

void Run::write_arrays(const std::vector<StateList::Array>& arrays) {
  const kernels::NamedPhase phase(backend_, "save the checkpoint");
  for (const StateList::Array& array : arrays) {
    const auto write = [&]<typename T>(MatrixView<T> view) {
      const Partition rows =
          array.rows.value_or(Partition({0, static_cast<std::uint32_t>(view.rows)}, 0));
      lend_rows<T>(group_, &backend_, view, rows, [&](const RowBlocks<T>& blocks) {
        attempt([&] { draft_->write_array(array.name, rows.total(), view.columns, blocks); });
      });
    };
    std::visit(write, array.view);
  }
}

void Run::attempt(const std::function<void()>& writing) try {
  if (group_.is_first() && !draft_fault_) writing();
} catch (const OutputError&) {
  draft_fault_ = std::current_exception();
}

}  // namespace advgpu
