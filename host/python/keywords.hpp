#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "../option_words.hpp"
#include "advgpu/context.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/option_table.hpp"
#include "advgpu/read_graph.hpp"
#include "binding.hpp"
#include "spelling.hpp"

namespace advgpu::python {

inline constexpr std::array<std::string_view, 2> kMetricWords{"l2", "cosine"};

/// Moves a call's keyword arguments into option structs, so that each default stays in C++ alone.
/// None is the same as leaving an argument out.
class Keywords {
 public:
  explicit Keywords(const nb::dict& given) {
    for (const auto [key, value] : given) {
      if (value.is_none()) continue;
      // NumPy's scalars become Python's.
      left_[key] = nb::hasattr(value, "item") ? value.attr("item")() : nb::borrow(value);
    }
  }

  template <typename T>
  Keywords& take(const char* key, T& option) {
    const nb::object value = pop(key);
    if (!value.is_none() && !nb::try_cast(value, option)) refuse(key, value, "");
    return *this;
  }

  template <typename Enum, typename Target>
  Keywords& choose(const char* key, Target& option, std::span<const std::string_view> names) {
    const nb::object value = pop(key);
    if (value.is_none()) return *this;
    const auto found = std::ranges::find(names, std::string_view(nb::str(value).c_str()));
    if (found == names.end()) {
      std::string choices = "; it is one of";
      for (const std::string_view name : names) choices += " " + std::string(name);
      refuse(key, value, choices);
    }
    option = static_cast<Enum>(found - names.begin());
    return *this;
  }

  /// Takes every option in the library's table for SkipGramOptions or AutoencoderOptions.
  template <typename Options>
  Keywords& model(Options& options) {
    for (const Option<Options>& option : option_table(options)) {
      const auto take_as = [&]<typename T>(T /*type*/) {
        std::optional<std::conditional_t<std::is_arithmetic_v<T>, T, std::string>> value;
        take(python_keyword(option.name).c_str(), value);
        if (value) option.set(options, T(*value));
      };
      std::visit(take_as, option.lowest);
    }
    return *this;
  }

  /// A column's name, or its number from 1.
  Keywords& column(const char* key, std::string& option) {
    if (const nb::object value = pop(key); !value.is_none()) option = nb::str(value).c_str();
    return *this;
  }

  Keywords& table(TableOptions& options) {
    mark("separator", options.separator);
    mark("decimal", options.decimal);
    return take("header", options.header).take("comments", options.comments);
  }

  Keywords& device(ContextOptions& options) {
    take("threads", options.threads);
    const nb::object value = pop("device");
    if (value.is_none() || parse_device(nb::str(value).c_str(), options)) return *this;
    refuse("device", value, std::string("; it is ") + kDeviceChoices);
  }

  /// Throws for an argument that nothing took.
  void finish(const char* owner) const {
    if (left_.empty()) return;
    throw OptionError(std::string(nb::str(left_.keys()[0]).c_str()) + " is not an option of " +
                      owner);
  }

 private:
  nb::object pop(const char* key) { return left_.attr("pop")(key, nb::none()); }

  void mark(const char* key, std::optional<char>& option) {
    const nb::object value = pop(key);
    if (value.is_none()) return;
    const std::string text = nb::str(value).c_str();
    if (text.size() != 1) refuse(key, value, "; it is one character");
    option = text[0];
  }

  [[noreturn]] static void refuse(const char* key, nb::handle value, const std::string& hint) {
    throw OptionError(std::string(key) + " cannot be " + nb::repr(value).c_str() + hint);
  }

  nb::dict left_;
};

}  // namespace advgpu::python
