// Collects the rows of a text file of vectors in parallel.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "advgpu/vector_files.hpp"
#include "host/src/io/numbers.hpp"

namespace advgpu {

/// The vectors in one run of the file.
struct VectorRun {
  Names names;
  std::vector<float> values;

  void add(std::string_view name, const FloatReader& floats, const Row& row, const auto& columns) {
    names.push_back(name);
    for (const std::size_t column : columns) {
      values.push_back(floats.read(row, row[column], "value"));
    }
  }

  /// Adds the lines from `at` on that hold just a bare name, other than `header_start`, and `dim`
  /// finite values. Stops at any other line, for the general reader, and returns its start.
  const char* add_plain_lines(const char* at, const char* end, char separator, std::size_t dim,
                              std::string_view header_start);
};

using MakeVectorRun = std::function<VectorRun(std::size_t bytes)>;

/// Joins the runs of `read(make)`, where `make` is as in read_rows. Throws OutOfMemory beforehand
/// if the file's vectors would not fit.
NamedVectors collect_vectors(
    const InputFile& file, std::size_t dim,
    const std::function<std::vector<VectorRun>(const MakeVectorRun&)>& read);

}  // namespace advgpu
