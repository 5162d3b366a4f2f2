// The header of a skip-gram model file.
#pragma once

#include <string>
#include <vector>

#include "advgpu/train.hpp"
#include "host/src/run/checkpoint_file.hpp"
#include "host/src/run/option_json.hpp"

namespace advgpu {

/// Where a run stands. Its epoch is the length of its history.
struct RunRecord {
  SkipGramOptions options;  ///< Resolved.
  bool directed = false;
  std::uint64_t graph_fingerprint = 0;
  std::uint64_t init_fingerprint = 0;  ///< 0 without a warm start.
  std::vector<std::string> given;      ///< The options that the caller set.
  std::vector<EpochReport> history;
  std::uint64_t step = 0;  ///< The steps done of the epoch under way.
  float radius = 0;        ///< Of that epoch, once it has begun.
  /// Whether it holds a warm start to its earlier space. Runs from before that was done do not.
  bool aligned = false;
};

ArchiveHeader to_header(const RunRecord& record);
RunRecord read_run_record(const ArchiveReader& archive);

/// Sets what neither `options` nor a resumed run's caller set as that run resolved it, so that it
/// goes on under the defaults of the release that began it.
SkipGramOptions with_saved_defaults(SkipGramOptions options, const CheckpointFile& file);

/// `run` holds this run's options and inputs. If there is a run to resume, it must have the same,
/// and `run` gains its progress.
void resume_record(RunRecord& run, const Names& names, const CheckpointFile& file);

}  // namespace advgpu
