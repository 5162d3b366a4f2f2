#include "host/src/train/checkpointer.hpp"

#include "advgpu/checkpoint.hpp"
#include "host/src/ops/staged.hpp"

namespace advgpu {

namespace {

bool holds_unfinished_run(const std::filesystem::path& path) {
  try {
    return !Checkpoint(path).finished();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Checkpointer::Checkpointer(kernels::Backend& backend, const TrainControl& control,
                           const Names& names)
    : backend_(backend), control_(control), names_(names) {
  if (!control.checkpoint.empty()) {
    if (OutputFile(control.checkpoint).is_stream())
      throw OptionError("a checkpoint must be a file");
    if (!control.resume && holds_unfinished_run(control.checkpoint)) {
      throw OptionError(
          fmt::format("{} holds an unfinished run; add --resume to go on with it, or delete it",
                      control.checkpoint.string()));
    }
    if (control.resume && std::filesystem::exists(control.checkpoint)) {
      saved_.emplace(control.checkpoint, kSkipGramKind);
    }
  } else if (control.resume || control.checkpoint_every != 0) {
    throw OptionError("resume and checkpoint_every need a checkpoint");
  }
}

SkipGramOptions Checkpointer::continued(const SkipGramOptions& options) const {
  return saved_ ? with_saved_defaults(options, read_run_record(*saved_)) : options;
}

void Checkpointer::resume_record(RunRecord& run) const {
  if (!saved_) return;
  const ArchiveReader& archive = *saved_;
  RunRecord saved = read_run_record(archive);
  if (saved.graph_fingerprint != run.graph_fingerprint || archive.names() != names_) {
    archive.fail("cannot resume: the checkpoint is from another graph");
  }
  if (saved.init_fingerprint != run.init_fingerprint) {
    archive.fail("cannot resume: the checkpoint was trained with another --init or --freeze");
  }
  // These two change only what is written out.
  saved.options.raw = run.options.raw;
  saved.options.smoothing = run.options.smoothing;
  if (const std::string difference = first_difference(saved.options, run.options);
      !difference.empty()) {
    archive.fail("cannot resume: the checkpoint was trained with " + difference);
  }
  run = std::move(saved);
}

void Checkpointer::resume_state(const StateList& state) {
  if (!saved_) return;
  const ArchiveReader& archive = *saved_;
  for (const StateList::Array& array : state.arrays()) {
    std::visit(
        [&]<typename T>(MatrixView<T> view) {
          copy_in(backend_, archive.array<T>(array.name, view.rows, view.columns), view.data,
                  view.stride);
        },
        array.view);
  }
  saved_.reset();
}

void Checkpointer::save(const RunRecord& run, const StateList& state) {
  if (control_.checkpoint.empty()) return;
  const kernels::NamedPhase phase(backend_, "save the checkpoint");
  ArchiveWriter archive(control_.checkpoint, to_header(run));
  archive.add_names(names_);
  for (const StateList::Array& array : state.arrays()) {
    std::visit([&](auto view) { archive.add(array.name, view, &backend_); }, array.view);
  }
  archive.commit();
  saved_at_ = std::chrono::steady_clock::now();
}

void Checkpointer::save_if_due(const RunRecord& run, const StateList& state) {
  const std::uint32_t every = control_.checkpoint_every;
  if (every != 0 ? run.history.size() % every == 0
                 : std::chrono::steady_clock::now() - saved_at_ >= std::chrono::minutes(1)) {
    save(run, state);
  }
}

}  // namespace advgpu
