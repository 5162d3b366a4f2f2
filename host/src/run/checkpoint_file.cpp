#include "host/src/run/checkpoint_file.hpp"

#include <utility>

#include "host/src/plans/staged.hpp"

namespace advgpu {
namespace {

bool holds_unfinished_run(const std::filesystem::path& path) {
  if (!is_model_file(path)) return false;
  try {
    return ArchiveReader(path, {}).from_header([](const ArchiveHeader& header) {
      if (header.at("kind") == kAutoencoderKind) return !header.value("finished", true);
      return header.at("history").size() != header.at("options").at("epochs");
    });
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

CheckpointFile::CheckpointFile(kernels::Backend& backend, Request request, std::string_view kind)
    : backend_(backend), request_(std::move(request)) {
  const std::filesystem::path& path = request_.path;
  if (!is_wanted()) {
    if (request_.resume || request_.every != 0) {
      throw OptionError("resume and checkpoint_every need a checkpoint");
    }
    return;
  }
  if (OutputFile(path).is_stream()) throw OptionError("a checkpoint must be a file");
  if (request_.resume) {
    if (std::filesystem::exists(path)) saved_.emplace(path, kind);
  } else if (holds_unfinished_run(path)) {
    throw OptionError(fmt::format(
        "{} holds an unfinished run; add --resume to go on with it, or delete it", path.string()));
  }
}

bool CheckpointFile::is_due(std::size_t finished_epochs) const {
  if (request_.every != 0) return finished_epochs % request_.every == 0;
  return is_wanted() && std::chrono::steady_clock::now() - saved_at_ >= std::chrono::minutes(1);
}

void CheckpointFile::require_same_options(const ArchiveHeader& saved,
                                          const ArchiveHeader& expected) const {
  for (const ArchiveHeader* options : {&expected, &saved}) {
    for (const auto& option : options->items()) {
      const auto text = [&](const ArchiveHeader& json) {
        return json.contains(option.key()) ? json.at(option.key()).dump() : "unset";
      };
      if (text(saved) == text(expected)) continue;
      this->saved()->fail(
          fmt::format("cannot resume: the checkpoint was trained with {} {}, not {}", option.key(),
                      text(saved), text(expected)));
    }
  }
}

void CheckpointFile::restore(const StateList& state) {
  if (!saved_) return;
  for (const StateList::Array& array : state.arrays()) {
    std::visit(
        [&]<typename T>(MatrixView<T> view) {
          copy_in(backend_, saved()->array<T>(array.name, view.rows, view.columns), view.data,
                  view.stride);
        },
        array.view);
  }
  saved_.reset();
}

void CheckpointFile::save(const ArchiveHeader& header, const Names& names, const StateList& state) {
  if (!is_wanted()) return;
  const kernels::NamedPhase phase(backend_, "save the checkpoint");
  ArchiveWriter archive(request_.path, header);
  archive.add_names(names);
  for (const StateList::Array& array : state.arrays()) {
    std::visit([&](auto view) { archive.add(array.name, view, &backend_); }, array.view);
  }
  archive.commit();
  saved_at_ = std::chrono::steady_clock::now();
}

void CheckpointFile::try_saving(const std::function<void()>& save) {
  try {
    save();
  } catch (const OutputError& error) {
    saved_at_ = std::chrono::steady_clock::now();
    if (request_.save_failed) request_.save_failed(error);
  }
}

}  // namespace advgpu
