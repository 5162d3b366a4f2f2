#include "advgpu/warm_start.hpp"

#include <algorithm>

#include "advgpu/checkpoint.hpp"
#include "advgpu/vector_files.hpp"
#include "host/src/run/model_file.hpp"

namespace advgpu {
namespace {

Matrix<float> owned_copy(MatrixView<const float> view) {
  Matrix<float> copy(view.rows, view.columns);
  std::copy_n(view.data, copy.values().size(), copy.values().begin());
  return copy;
}

}  // namespace

WarmStart read_warm_start(const std::filesystem::path& path, const TableOptions& options) {
  if (!is_model_file(path)) {
    NamedVectors read = read_vectors(path, options);
    return {std::move(read.names), std::move(read.vectors)};
  }
  const Checkpoint model(path);
  return {model.names(), owned_copy(model.vectors()), owned_copy(model.targets()),
          owned_copy(model.contexts())};
}

}  // namespace advgpu
