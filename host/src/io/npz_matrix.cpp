#include "host/src/io/npz_matrix.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/src/io/column_names.hpp"

namespace advgpu {

NpzMatrix::NpzMatrix(const InputFile& file) : archive_(file), data_(archive_.read("data")) {
  from_scipy = archive_.has("format");
  format_ = from_scipy ? archive_.read("format").text(0) : archive_.has("indptr") ? "csr" : "dense";
  if (from_scipy) {
    const NpyArray shape = archive_.read("shape");
    rows = shape.index(0);
    columns = shape.index(1);
  } else if (format_ == "csr") {
    rows = columns = archive_.read("indptr").size() - 1;
  } else if (data_.shape().size() == 2) {
    rows = data_.shape()[0];
    columns = data_.shape()[1];
  }
  if (rows == 0 || columns == 0 || !is_among(format_, "csr csc coo dense")) {
    file.fail(
        fmt::format("cannot read this {} matrix; save it as csr, csc or coo", excerpt(format_)));
  }
  if (!archive_.has("IDs")) return;
  names = archive_.read("IDs").texts();
  if (names.size() != rows) {
    file.fail(fmt::format("there are {} names for {} rows", names.size(), rows));
  }
}

void NpzMatrix::each(const std::function<void(NodeId, NodeId, float)>& visit) const {
  const auto add = [&](std::uint64_t row, std::uint64_t column, std::size_t at) {
    const double value = data_.real(at);
    const auto narrow = static_cast<float>(value);
    const bool outside = row >= rows || column >= columns;
    if (outside || !std::isfinite(narrow) || (narrow == 0 && value != 0)) {
      archive_.file.fail(fmt::format(
          "the entry {} at ({}, {}) is {}", value, row, column,
          outside ? "outside the matrix" : "not a finite number within a 32-bit float's range"));
    }
    if (value != 0) visit(static_cast<NodeId>(row), static_cast<NodeId>(column), narrow);
  };
  if (dense()) {
    for (std::size_t at = 0; at < entries(); ++at) add(at / columns, at % columns, at);
    return;
  }
  const bool listed = format_ == "coo";
  const NpyArray outer = archive_.read(listed ? "row" : "indptr");
  const NpyArray inner = archive_.read(listed ? "col" : "indices");
  const bool by_column = format_ == "csc";
  std::uint64_t at = 0;
  for (; listed && at < entries(); ++at) add(outer.index(at), inner.index(at), at);
  for (std::uint64_t line = 0; !listed && line + 1 < outer.size() && outer.index(line) == at;
       ++line) {
    for (const std::uint64_t end = outer.index(line + 1); at < end; ++at) {
      by_column ? add(inner.index(at), line, at) : add(line, inner.index(at), at);
    }
  }
  if (at != entries()) archive_.file.fail("the array 'indptr' does not match the matrix");
}

}  // namespace advgpu
