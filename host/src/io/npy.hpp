// NumPy's .npy format, for arrays of numbers and of strings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "advgpu/names.hpp"
#include "host/src/io/input_file.hpp"

namespace advgpu {

inline bool is_npy(std::string_view bytes) { return bytes.starts_with("\x93NUMPY"); }

/// Each accessor takes a position in row-major order, and refuses one past the end.
class NpyArray {
 public:
  /// Borrows the file, which is itself the array unless the bytes of one `member` of it are given.
  explicit NpyArray(const InputFile& file, std::optional<std::string> member = {});
  NpyArray(const NpyArray&) = delete;
  NpyArray& operator=(const NpyArray&) = delete;

  const std::vector<std::uint64_t>& shape() const { return shape_; }
  std::size_t size() const { return size_; }

  double real(std::size_t position) const;
  /// Fills `values` with the array's first elements.
  void copy_to(std::span<float> values) const;
  /// Reads an element as an index. A negative value comes back too large for any array.
  std::uint64_t index(std::size_t position) const;
  /// A string as UTF-8, or an integer's digits.
  std::string text(std::size_t position) const;
  Names texts() const;

 private:
  const char* item(std::size_t position) const;
  [[noreturn]] void refuse_type() const;

  const InputFile& file_;
  std::optional<std::string> member_;
  std::string_view bytes_;
  std::string type_;
  std::vector<std::uint64_t> shape_;
  std::size_t data_ = 0;
  std::size_t size_ = 1;
  std::size_t item_size_ = 0;
  bool column_major_ = false;
};

/// `shape` is a Python tuple, such as "(3, 4)".
std::string npy_header(std::string_view type, std::string_view shape);

}  // namespace advgpu
