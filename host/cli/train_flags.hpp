// What the train command's two families of models share.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "advgpu/autoencoder.hpp"
#include "feature_flags.hpp"
#include "flags.hpp"
#include "graph_flags.hpp"

namespace advgpu::cli {

struct AutoencoderFlags {
  std::optional<Autoencoder> model;
  AutoencoderOptions options;  ///< Those that no other model has.
  FeatureFlags features;
  std::vector<std::string> validation;
};

struct TrainFlags {
  GraphFlags graph;
  ContextOptions context;
  SkipGramOptions options;
  TrainControl control;
  AutoencoderFlags autoencoder;
  std::string output;
  std::string context_output;
  std::string checkpoint;
  std::string init;
  bool json = false;
};

void add_autoencoder_flags(CLI::App& command, AutoencoderFlags& flags);
/// Throws OptionError for a flag that only the other family takes.
void refuse_flags_of_other_models(const CLI::App& command, bool autoencoder);
void run_train_autoencoder(const CLI::App& command, const TrainFlags& flags);

/// Options in JSON, as flags that would repeat the run. `negatable` flags have a "--no-" form.
inline std::string as_flags(const std::string& options, bool negatable) {
  const Json object = Json::parse(options);
  std::string text;
  for (const auto& [key, value] : object.items()) {
    if (value == false && !negatable) continue;
    std::string name = key;
    std::ranges::replace(name, '_', '-');
    text += (value == false ? " --no-" : " --") + name;
    if (!value.is_boolean()) {
      text += " " + (value.is_string() ? value.get<std::string>() : value.dump());
    }
  }
  return text;
}

template <typename Enum, typename Target>
void add_choice(CLI::App& command, const char* flag, Target& target,
                std::span<const std::string_view> names, const char* help) {
  const auto choose = [&target, names](const std::string& word) {
    target = static_cast<Enum>(std::ranges::find(names, word) - names.begin());
  };
  command.add_option_function<std::string>(flag, choose, help)
      ->check(CLI::IsMember(std::vector<std::string>(names.begin(), names.end())))
      ->default_str(std::string(names[0]));
}

}  // namespace advgpu::cli
