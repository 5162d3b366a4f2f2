#include "host/src/run/option_json.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "advgpu/autoencoder.hpp"

namespace advgpu {

using nlohmann::ordered_json;

template <typename Options>
std::string encode_options(const Options& options) {
  const auto encode = []<typename T>(T value) -> ordered_json {
    // A float keeps its shortest digits. Widening it would print 0.1 as 0.10000000149.
    if constexpr (std::is_same_v<T, float>) return ordered_json::parse(fmt::format("{}", value));
    return value;
  };
  ordered_json object;
  for (const auto& option : option_table(options)) {
    if (const auto value = option.get(options)) object[option.name] = std::visit(encode, *value);
  }
  return object.dump();
}

template <typename Options>
Options decode_options(std::string_view json) try {
  const ordered_json object = ordered_json::parse(json);
  Options options;
  for (const auto& option : option_table(options)) {
    if (!object.contains(option.name)) continue;
    const ordered_json& value = object.at(option.name);
    std::visit([&]<typename T>(T /*type*/) { option.set(options, value.get<T>()); }, option.lowest);
  }
  return options;
} catch (const nlohmann::json::exception& error) {
  throw OptionError(std::string("its options are not valid: ") + error.what());
}

template std::string encode_options(const SkipGramOptions&);
template std::string encode_options(const AutoencoderOptions&);
template SkipGramOptions decode_options(std::string_view);
template AutoencoderOptions decode_options(std::string_view);

std::string to_json(const SkipGramOptions& options) {
  check_ranges(options);
  return encode_options(options);
}

std::string autoencoder_json(const AutoencoderOptions& options) {
  check_ranges(options);
  return encode_options(options);
}

}  // namespace advgpu
