#pragma once

#include <filesystem>

#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"
#include "advgpu/read_graph.hpp"

namespace advgpu {

/// An earlier result from which training can start. Each matrix is empty, or has a row for each
/// name.
struct WarmStart {
  Names names;
  /// The vectors that train() returned, or those of any other skip-gram program.
  Matrix<float> vectors;
  /// The target and context tables, as a model file keeps them. Give both or neither.
  Matrix<float> targets;
  Matrix<float> contexts;
};

/// Reads a skip-gram model file, or any file that read_vectors() can read.
ADVGPU_API WarmStart read_warm_start(const std::filesystem::path& path,
                                     const TableOptions& options = {});

}  // namespace advgpu
