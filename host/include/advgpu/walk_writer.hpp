#pragma once

#include <filesystem>

#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"
#include "advgpu/output_file.hpp"

namespace advgpu {

/// Writes one walk on each line, as the names of its nodes. Spaces separate the names, as word2vec
/// tools expect. If the path ends in .tsv or .csv, tabs or commas do, and append_cell() quotes
/// them.
class ADVGPU_API WalkWriter {
 public:
  /// Copies the names. Throws InputError if the format cannot hold one of them.
  WalkWriter(const std::filesystem::path& path, const Names& names);

  bool is_table() const { return separator_ != ' '; }

  /// Appends walks to the file. `walks` is a view of host memory with one walk in each row, which
  /// ends at its first kNoNode.
  void write(MatrixView<const NodeId> walks, unsigned threads = 0);
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
  Names fields_;
  char separator_;
};

}  // namespace advgpu
