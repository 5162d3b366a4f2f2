// What training an autoencoder and embedding with its encoder share.
#pragma once

#include "advgpu/autoencoder.hpp"
#include "binding.hpp"

// std::vector claims to be copyable even where its elements are not.
template <>
struct nanobind::detail::is_copy_constructible<advgpu::Encoder> : std::false_type {};

namespace advgpu::python {

/// Borrows from None, a file's features, a dense array, or (columns, offsets, indices, values).
inline FeatureView borrow_features(const nb::object& features) {
  if (features.is_none()) return {};
  if (nb::isinstance<FeaturedGraph>(features)) {
    return nb::cast<const FeaturedGraph&>(features).features();
  }
  if (!nb::isinstance<nb::tuple>(features)) return {view_of(nb::cast<HostRows>(features, false))};
  const auto offsets = nb::cast<List<std::uint64_t>>(features[1], false);
  return {SparseMatrixView{offsets.size() - 1, nb::cast<std::size_t>(features[0]), offsets.data(),
                           nb::cast<List<std::uint32_t>>(features[2], false).data(),
                           nb::cast<List<float>>(features[3], false).data()}};
}

/// Borrows the matrix of the package's Features, and copies its columns' names and its categories.
class NamedFeatures {
 public:
  explicit NamedFeatures(const nb::object& features)
      : matrix_(borrow_features(features.attr("matrix"))),
        names_(to_names(nb::cast<nb::list>(features.attr("column_names")))) {
    for (const nb::handle column : features.attr("categories")) {
      categories_.push_back({to_bytes(column[0]), to_names(nb::cast<nb::list>(column[1]))});
    }
  }

  FeatureView view() const {
    FeatureView all = matrix_;
    if (names_.size() != 0) all.column_names = &names_;
    if (!categories_.empty()) all.categories = categories_;
    return all;
  }

 private:
  FeatureView matrix_;
  Names names_;
  std::vector<CategoryColumn> categories_;
};

}  // namespace advgpu::python
