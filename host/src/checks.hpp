// Checks of the caller's options and views, kept here so that each message is worded once.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "advgpu/errors.hpp"
#include "advgpu/matrix.hpp"

namespace advgpu {

inline bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

/// A `name` of one word is an option's, and any other describes the value. NaN is in no range.
template <typename T>
void require_range(std::string_view name, T value, std::type_identity_t<T> low,
                   std::type_identity_t<T> high) {
  if (value >= low && value <= high) return;
  const std::string subject = name.find(' ') == name.npos ? mention(name) : std::string(name);
  throw OptionError(fmt::format("{} must be from {} to {}, not {}", subject, low, high, value));
}

template <typename T>
void require_range(std::string_view name, std::optional<T> value, std::type_identity_t<T> low,
                   std::type_identity_t<T> high) {
  if (value) require_range(name, *value, low, high);
}

template <typename T>
void require_shape(std::string_view name, MatrixView<T> view, std::size_t rows,
                   std::size_t columns) {
  if (view.rows != rows || view.columns != columns) {
    throw InputError(fmt::format("{} must be {} by {}, not {} by {}", name, rows, columns,
                                 view.rows, view.columns));
  }
  if (view.stride < view.columns) {
    throw InputError(fmt::format("{} has a stride shorter than its rows", name));
  }
  if (view.data == nullptr && rows * columns != 0) {
    throw InputError(fmt::format("{} has no data", name));
  }
}

}  // namespace advgpu
