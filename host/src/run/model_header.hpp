// What a model file says of itself, ahead of its arrays. docs/model-file.md has the keys.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace advgpu {

inline constexpr std::uint64_t kModelFileVersion = 3;

/// The figures of each finished epoch.
struct Metrics {
  std::vector<std::string> names;
  std::vector<float> values;  ///< Each epoch has one for each name.
};

/// What a model keeps beside its arrays.
using Fact = std::variant<bool, std::uint64_t, float, std::string, std::vector<std::string>>;
using Facts = std::map<std::string, Fact>;

struct ModelHeader {
  std::string kind;
  bool finished = true;
  std::string options;  ///< The resolved options as JSON. It is empty if the file holds no run.
  std::vector<std::string> given;               ///< The options that the caller set.
  std::map<std::string, std::uint64_t> inputs;  ///< A hash of each thing that was trained on.
  Metrics history;
  Facts facts;
};

std::string header_json(const ModelHeader& header);

/// It takes the header of any version so far. Throws InputError if that is not valid.
ModelHeader parse_header(std::string_view text, std::uint64_t version);

}  // namespace advgpu
