// Files of named vectors. The path's ending chooses the format:
//   .txt, .emb  word2vec text      .tsv, .csv  a table with a header
//   .bin        word2vec binary    .npz        NumPy arrays "IDs" and "data"
//   .npy        a NumPy array, with one name a line in STEM.names.txt
#pragma once

#include <filesystem>
#include <vector>

#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"
#include "advgpu/output_file.hpp"
#include "advgpu/read_graph.hpp"

namespace advgpu {

enum class VectorFormat { word2vec_text, word2vec_binary, tsv, csv, npy, npz };

/// The files of names that go with a .npy file: the one beside it, and if the path is a symbolic
/// link, any other that lies beside its target.
ADVGPU_API std::vector<std::filesystem::path> names_files(const std::filesystem::path& array);

/// Make it before training, so that nothing it can foresee goes wrong afterwards.
class ADVGPU_API VectorWriter {
 public:
  /// Throws InputError if the ending is unknown or the format cannot hold some
  /// name, and OutputError if the place cannot be written. A device or a pipe gets word2vec text.
  VectorWriter(const std::filesystem::path& path, Names names);

  /// In a table, a name that is a formula gets an apostrophe, as table_cells.hpp describes.
  bool is_table() const { return format_ == VectorFormat::tsv || format_ == VectorFormat::csv; }

  /// Writes and commits one finite row of host memory for each name. Call it once. Reading the file
  /// back gives the same floats.
  void write(MatrixView<const float> vectors, unsigned threads = 0);

 private:
  std::vector<OutputFile> files_;  ///< The vectors, and then any files of names.
  VectorFormat format_;
  Names names_;
};

struct NamedVectors {
  Names names;
  Matrix<float> vectors;
};

/// Reads any of the formats above, gzipped or not, in the file's order; "-" is standard input.
/// Throws InputError for a cut file, a repeated name or a value that is not finite.
ADVGPU_API NamedVectors read_vectors(const std::filesystem::path& path,
                                     const TableOptions& options = {});

}  // namespace advgpu
