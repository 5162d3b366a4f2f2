// What the parts of the extension module share. The package in advgpu/ is its one caller, and
// hands it arrays of exactly the types named here.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "advgpu/graph.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/train.hpp"
#include "gil.hpp"

namespace advgpu::python {

namespace nb = nanobind;
using Path = std::filesystem::path;

void bind_graphs(nb::module_& module);
void bind_device_graphs(nb::module_& module);
void bind_columns(nb::module_& module);
void bind_encoder(nb::module_& module);
void bind_training(nb::module_& module);
void bind_queries(nb::module_& module);
void bind_checkpoint(nb::module_& module);
void bind_evaluation(nb::module_& module);
void bind_links(nb::module_& module);
void bind_kernel_functions(nb::module_& module);
void bind_kernel_plans(nb::module_& module);

/// A dict for each epoch.
nb::list list_epochs(const std::vector<EpochReport>& history);

template <typename T>
using List = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Pairs = nb::ndarray<const NodeId, nb::shape<-1, 2>, nb::c_contig, nb::device::cpu>;
using HostRows = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

template <typename T>
std::span<const T> span_of(const List<T>& list) {
  return {list.data(), list.size()};
}

inline std::span<const Edge> edges_of(const Pairs& pairs) {
  return {reinterpret_cast<const Edge*>(pairs.data()), pairs.shape(0)};
}

inline MatrixView<const float> view_of(const HostRows& rows) {
  return {rows.data(), rows.shape(0), rows.shape(1)};
}

inline Matrix<float> copy_rows(nb::handle array) {
  const auto rows = nb::cast<HostRows>(array, false);
  Matrix<float> copy(rows.shape(0), rows.shape(1));
  std::copy_n(rows.data(), rows.size(), copy.values().data());
  return copy;
}

/// A Python object that keeps `owner`, and so the memory that it points to.
template <typename Owner>
nb::capsule keep(Owner owner) {
  return {new Owner(std::move(owner)),
          [](void* kept) noexcept { delete static_cast<Owner*>(kept); }};
}

/// Node ids reach Python as int32, which holds them all, and in which kNoNode is -1.
template <typename T>
using Element = std::conditional_t<std::is_same_v<T, NodeId>, std::int32_t, T>;

template <typename T>
nb::object to_numpy(Matrix<T> matrix) {
  const MatrixView<T> view = matrix.view();
  return nb::ndarray<nb::numpy, Element<T>>(view.data, {view.rows, view.columns},
                                            keep(std::move(matrix)))
      .cast();
}

template <typename T>
nb::object to_numpy(std::vector<T> values) {
  T* const data = values.data();
  const std::size_t size = values.size();
  if constexpr (std::is_same_v<T, Edge>) {
    return nb::ndarray<nb::numpy, std::int32_t>(data, {size, 2}, keep(std::move(values))).cast();
  } else {
    return nb::ndarray<nb::numpy, Element<T>>(data, {size}, keep(std::move(values))).cast();
  }
}

/// A read-only array over memory that `owner` holds.
template <typename T>
nb::object borrow(const T* data, std::initializer_list<std::size_t> shape, nb::handle owner) {
  return nb::ndarray<nb::numpy, const Element<T>>(data, shape, owner).cast();
}

/// Bytes that are not UTF-8 survive the trip to Python and back, as they do in file names.
inline nb::str to_text(std::string_view bytes, const char* errors = "surrogateescape") {
  PyObject* const text =
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), errors);
  if (text == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

/// A Python warning. It may be called without the GIL, and throws if warnings are errors.
inline void warn(std::string_view message) {
  with_gil([&] {
    nb::module_::import_("advgpu._warn").attr("warn")(to_text(message, "backslashreplace"));
  });
}

inline nb::list to_list(const Names& names) {
  nb::list list;
  for (std::size_t node = 0; node < names.size(); ++node) list.append(to_text(names[node]));
  return list;
}

inline std::string to_bytes(nb::handle text) {
  const auto bytes =
      nb::steal<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

inline Names to_names(const nb::list& list) {
  Names names;
  for (const nb::handle name : list) names.push_back(to_bytes(name));
  return names;
}

}  // namespace advgpu::python
