#pragma once

#include <span>
#include <string>

#include "advgpu/checkpoint.hpp"
#include "advgpu/export.hpp"
#include "advgpu/labels.hpp"
#include "advgpu/layout.hpp"
#include "advgpu/names.hpp"
#include "advgpu/output_file.hpp"
#include "advgpu/train.hpp"

namespace advgpu {

/// All of it is optional, and borrowed for the call.
struct ReportOptions {
  std::string title = "Node embedding";
  const Labels* labels = nullptr;  ///< They colour the map.
  /// Adds the loss curves, and any iAdvT directions. Its nodes are matched by name.
  const Checkpoint* checkpoint = nullptr;
  std::span<const EpochReport> history;  ///< For loss curves without a checkpoint.
};

/// Writes one HTML page that needs no other file and no network. `names` and the labels cover the
/// whole embedding. Throws InputError if they, the map and the checkpoint do not belong together.
/// The caller commits the file.
ADVGPU_API void write_report(OutputFile& file, const Names& names, const Layout& map,
                             const ReportOptions& options = {});

}  // namespace advgpu
