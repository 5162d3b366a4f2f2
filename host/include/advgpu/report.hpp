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

/// Every member is optional. The labels, the checkpoint and the history are borrowed for the call.
struct ReportOptions {
  std::string title = "Node embedding";
  const Labels* labels = nullptr;  ///< The labels colour the map.
  /// A checkpoint adds the loss curves and any iAdvT directions. Its nodes are matched by name.
  const Checkpoint* checkpoint = nullptr;
  std::span<const EpochReport> history;  ///< Gives loss curves if there is no checkpoint.
};

/// Writes one HTML page that needs no other file and no network. `names` and the labels must cover
/// the whole embedding, even if the map shows a sample. Throws InputError if they, the map and the
/// checkpoint do not belong together. The caller commits the file.
///
///     advgpu::OutputFile page("report.html");
///     advgpu::write_report(page, graph.names(), advgpu::layout(context, model.vectors.view()));
///     page.commit();
ADVGPU_API void write_report(OutputFile& file, const Names& names, const Layout& map,
                             const ReportOptions& options = {});

}  // namespace advgpu
