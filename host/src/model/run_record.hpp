// The header of a skip-gram model file.
#pragma once

#include <string>
#include <vector>

#include "advgpu/train.hpp"
#include "host/src/model/archive.hpp"

namespace advgpu {

inline constexpr std::string_view kSkipGramKind = "skip-gram";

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
};

ArchiveHeader to_header(const RunRecord& record);
RunRecord read_run_record(const ArchiveReader& archive);

std::vector<std::string> given_options(const SkipGramOptions& options);

/// Sets what neither `options` nor the saved run's caller set as that run resolved it, so that it
/// goes on under the defaults of the release that began it.
SkipGramOptions with_saved_defaults(SkipGramOptions options, const RunRecord& saved);

/// Such as "dim 64, not 128", for the first option that differs. Empty if none does.
std::string first_difference(const SkipGramOptions& found, const SkipGramOptions& expected);

}  // namespace advgpu
