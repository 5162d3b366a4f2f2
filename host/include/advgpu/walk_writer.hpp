#pragma once

#include <filesystem>

#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"
#include "advgpu/output_file.hpp"

namespace advgpu {

/// Writes one walk a line, by name. Names go between spaces, as word2vec tools expect, unless the
/// path ends in .tsv or .csv; those write each name as append_cell() does.
class ADVGPU_API WalkWriter {
 public:
  /// Copies the names. Throws InputError if the format cannot hold one of them.
  WalkWriter(const std::filesystem::path& path, const Names& names);

  bool is_table() const { return separator_ != ' '; }

  /// Takes host memory. A walk ends at its first kNoNode.
  void write(MatrixView<const NodeId> walks, unsigned threads = 0);
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
  Names fields_;
  char separator_;
};

}  // namespace advgpu
