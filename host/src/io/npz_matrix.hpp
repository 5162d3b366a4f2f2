// The NumPy archives of scipy.sparse.save_npz and of PecanPy, for graphs and for features.
#pragma once

#include <cstdint>
#include <functional>

#include "advgpu/names.hpp"
#include "host/src/io/zip.hpp"

namespace advgpu {

class NpzMatrix {
 public:
  /// Borrows the file.
  explicit NpzMatrix(const InputFile& file);

  /// Visits each entry that is not zero, with its row and column from 0. Refuses one that lies
  /// outside the matrix, or that a 32-bit float cannot hold.
  void each(const std::function<void(NodeId row, NodeId column, float value)>& visit) const;
  std::uint64_t entries() const { return data_.size(); }
  bool dense() const { return format_ == "dense"; }

  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  Names names;  ///< The rows' names, from the array IDs, or none.
  bool from_scipy = false;

 private:
  NpzReader archive_;
  NpyArray data_;
  std::string format_;
};

}  // namespace advgpu
