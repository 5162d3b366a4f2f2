#pragma once

#include <filesystem>

#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"
#include "advgpu/read_graph.hpp"

namespace advgpu {

/// An earlier result to train on from. Each matrix that is not empty has a row for each name.
struct WarmStart {
  Names names;
  Matrix<float> vectors;  ///< As training returned them, or from any other skip-gram program.
  /// The tables as they were trained, if a model file kept them. Give both or neither.
  Matrix<float> targets;
  Matrix<float> contexts;
};

/// Reads a skip-gram model file, or whatever read_vectors() does.
ADVGPU_API WarmStart read_warm_start(const std::filesystem::path& path,
                                     const TableOptions& options = {});

}  // namespace advgpu
