#include "model_flags.hpp"

#include <algorithm>
#include <vector>

#include "advgpu/autoencoder.hpp"
#include "flags.hpp"

namespace advgpu::cli {
namespace {

template <typename Options>
const OptionInfo* find_option(std::string_view name) {
  const auto table = option_table(Options{});
  const auto found = std::ranges::find(table, name, &OptionInfo::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace

/// `twin` is the autoencoders' option of the same name, if both families have one.
CLI::Option* ModelFlags::add_flag(CLI::App& command, const OptionInfo& option,
                                  const OptionInfo* twin) {
  const std::string_view name = option.name;
  const std::string flag = flag_of(name);
  std::string help(option.help);
  if (twin != nullptr && twin->help != help) help += fmt::format("\nAutoencoders: {}", twin->help);

  const auto keep = [this, name](auto value) { given_[name] = value; };
  if (std::holds_alternative<bool>(option.lowest)) {
    return command.add_flag_function(
        option.optional ? flag + ",!" + flag_of(name, "--no-") : flag,
        [keep](std::int64_t count) { keep(count > 0); }, help);
  }
  if (std::holds_alternative<std::uint64_t>(option.lowest)) {
    return command.add_option_function<std::uint64_t>(flag, keep, help)->check(refuse_minus);
  }
  if (option.words.empty()) return command.add_option_function<float>(flag, keep, help);

  std::vector<std::string_view> words(option.words.begin(), option.words.end());
  if (twin != nullptr && !std::ranges::equal(words, twin->words)) {
    words.insert(words.end(), twin->words.begin(), twin->words.end());
  }
  // The table's copy of the word outlives the parse.
  const auto choose = [keep, words](const std::string& word) {
    keep(*std::ranges::find(words, word));
  };
  return command.add_option_function<std::string>(flag, choose, help)
      ->check(CLI::IsMember(std::vector<std::string>(words.begin(), words.end())));
}

void ModelFlags::add_to(CLI::App& command) {
  const SkipGramOptions defaults;
  for (const bool shared : {true, false}) {
    for (const auto& option : option_table(defaults)) {
      const OptionInfo* const twin = find_option<AutoencoderOptions>(option.name);
      if ((twin != nullptr) != shared) continue;
      CLI::Option* const flag = add_flag(command, option, twin);
      flag->group(shared ? "Training (a default that is not shown is chosen for each run)"
                         : kSkipGramGroup);
      if (const auto usual = option.get(defaults); usual && usual != OptionValue(false)) {
        flag->default_str(std::visit([](auto held) { return fmt::to_string(held); }, *usual));
      }
    }
  }
  command.get_option("--model")->default_str(std::string(kMethodNames.front()));
  for (const OptionInfo& option : option_table(AutoencoderOptions{})) {
    if (find_option<SkipGramOptions>(option.name) != nullptr) continue;
    add_flag(command, option, nullptr)->group(kAutoencoderGroup);
  }
}

bool ModelFlags::is_autoencoder() const {
  return has("model") &&
         std::ranges::count(kAutoencoderNames, std::get<std::string_view>(given_.at("model"))) > 0;
}

void ModelFlags::refuse_other_family(const CLI::App& command) const {
  const bool autoencoder = is_autoencoder();
  for (const CLI::Option* flag : command.get_options()) {
    if (flag->empty() || flag->get_group() != (autoencoder ? kSkipGramGroup : kAutoencoderGroup)) {
      continue;
    }
    throw OptionError(flag->get_name() +
                      (autoencoder
                           ? " has no effect on an autoencoder"
                           : " has no effect without --model gae, vgae, rwr-gae or rwr-vgae"));
  }
}

}  // namespace advgpu::cli
