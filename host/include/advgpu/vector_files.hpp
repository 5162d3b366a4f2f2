// Files of named vectors. The path's ending chooses the format:
//   .txt, .emb  word2vec text      .tsv, .csv  a table with a header
//   .bin        word2vec binary    .npz        NumPy arrays "IDs" and "data"
//   .npy        a NumPy array, with one name a line in STEM.names.txt
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"
#include "advgpu/output_file.hpp"
#include "advgpu/read_graph.hpp"

namespace advgpu {

class Workers;

enum class VectorFormat { word2vec_text, word2vec_binary, tsv, csv, npy, npz };

/// Returns the paths of the files of names that go with a .npy file. One is beside `array`. If
/// `array` is a symbolic link, there may be another beside its target.
ADVGPU_API std::vector<std::filesystem::path> names_files(const std::filesystem::path& array);

/// Writes named vectors to a file. Construct it before training, so that a bad path or a name that
/// the format cannot hold is found before the work is done.
///
///     advgpu::VectorWriter writer("vectors.txt", graph.names());
///     auto model = advgpu::train(context, graph);
///     writer.write(model.vectors.view());
class ADVGPU_API VectorWriter {
 public:
  /// Throws InputError if the ending is unknown or the format cannot hold one of the names, and
  /// OutputError if the path cannot be written. A device or a pipe gets word2vec text.
  ///
  /// In a sharded run every worker makes a writer with its `workers`, which it borrows. Only worker
  /// 0 opens the file.
  VectorWriter(const std::filesystem::path& path, Names names, Workers* workers = nullptr);

  /// Whether the file is a .tsv or .csv table. In those, a name that a spreadsheet would run as a
  /// formula gets an apostrophe, as table_cells.hpp describes.
  bool is_table() const { return format_ == VectorFormat::tsv || format_ == VectorFormat::csv; }

  /// Writes the vectors and commits the file, so call it only once. `vectors` is an N × d view of
  /// finite values in host memory, with a row for each name. Reading the file back gives the same
  /// floats. In a sharded run every worker passes its own rows, as train() returned them.
  void write(MatrixView<const float> vectors, unsigned threads = 0);

 private:
  /// `blocks` returns some of the rows, from the given one on.
  void write_blocks(std::size_t columns,
                    const std::function<MatrixView<const float>(std::size_t)>& blocks,
                    unsigned threads);

  Workers* workers_;
  std::vector<OutputFile> files_;  ///< The vectors, and then any files of names.
  VectorFormat format_ = VectorFormat::word2vec_text;
  Names names_;
};

struct NamedVectors {
  Names names;
  Matrix<float> vectors;
};

/// Reads any of the formats above, gzipped or not, and keeps the file's order of rows. The path "-"
/// is standard input. Throws InputError for a truncated file, a repeated name or a value that is
/// not finite.
ADVGPU_API NamedVectors read_vectors(const std::filesystem::path& path,
                                     const TableOptions& options = {});

}  // namespace advgpu
