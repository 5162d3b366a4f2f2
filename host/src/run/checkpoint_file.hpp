#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <utility>

#include "advgpu/train.hpp"
#include "host/src/run/archive.hpp"
#include "host/src/run/state.hpp"

namespace advgpu {

/// When and where a run of any kind is saved. Without a path it does nothing.
class CheckpointFile {
 public:
  struct Request {
    std::filesystem::path path;
    std::uint32_t every = 0;
    bool resume = false;
    std::function<void(const OutputError&)> save_failed;
  };

  /// Throws at once if the file cannot be written, or if that would lose an unfinished run.
  CheckpointFile(kernels::Backend& backend, Request request, std::string_view kind);

  bool is_wanted() const { return !request_.path.empty(); }
  bool is_due(std::size_t finished_epochs) const;

  /// The file to resume from, until restore() has read it. Null if there is none.
  const ArchiveReader* saved() const { return saved_ ? &*saved_ : nullptr; }
  /// Throws unless the saved options, a JSON object, are `expected`.
  void require_same_options(const ArchiveHeader& saved, const ArchiveHeader& expected) const;
  void restore(const StateList& state);

  void save(const ArchiveHeader& header, const Names& names, const StateList& state);
  /// For a save along the way. If the file cannot be written, it tells the caller and returns.
  void try_saving(const std::function<void()>& save);

 private:
  kernels::Backend& backend_;
  Request request_;
  std::optional<ArchiveReader> saved_;
  std::chrono::steady_clock::time_point saved_at_ = std::chrono::steady_clock::now();
};

/// For the last save. If the file cannot be written, the error takes the finished model with it.
template <typename TrainedModel>
void save_or_throw_with(TrainedModel& model, const std::function<void()>& save) {
  try {
    save();
  } catch (const OutputError& error) {
    throw CheckpointError<TrainedModel>(error, std::move(model));
  }
}

}  // namespace advgpu
