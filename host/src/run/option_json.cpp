#include "host/src/run/option_json.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/src/checks.hpp"
#include "host/src/text.hpp"

namespace advgpu {

void OptionInfo::check(const OptionValue& value) const {
  if (value.index() != lowest.index()) throw OptionError(mention(name) + " has another type");
  const auto require = [&]<typename T>(T given) {
    if constexpr (!std::is_same_v<T, std::string_view>) {
      require_range(name, given, std::get<T>(lowest), std::get<T>(highest));
    } else if (std::ranges::find(words, given) == words.end()) {
      throw OptionError(fmt::format("{} cannot be {}; it is one of {}", mention(name),
                                    excerpt(given), fmt::join(words, ", ")));
    }
  };
  std::visit(require, value);
}

std::string values_json(const OptionValues& values) {
  const auto encode = []<typename T>(T value) -> nlohmann::ordered_json {
    // A float keeps its shortest digits. Widening it would print 0.1 as 0.10000000149.
    if constexpr (std::is_same_v<T, float>)
      return nlohmann::ordered_json::parse(fmt::format("{}", value));
    return value;
  };
  nlohmann::ordered_json object;
  for (const auto& [option, value] : values) {
    if (!value) continue;
    option->check(*value);
    object[option->name] = std::visit(encode, *value);
  }
  return object.dump();
}

OptionValues parse_values(std::string_view json, OptionValues table) try {
  const auto object = nlohmann::ordered_json::parse(json);
  for (auto& [option, value] : table) {
    value.reset();
    if (!object.contains(option->name)) continue;
    const nlohmann::ordered_json& stored = object.at(option->name);
    value = std::visit([&]<typename T>(T /*type*/) { return OptionValue(stored.get<T>()); },
                       option->lowest);
    option->check(*value);
    // The table's copy of a word outlives the JSON.
    if (auto* const word = std::get_if<std::string_view>(&*value))
      *word = *std::ranges::find(option->words, *word);
  }
  return table;
} catch (const nlohmann::json::exception& error) {
  throw OptionError(std::string("its options are not valid: ") + error.what());
}

}  // namespace advgpu
