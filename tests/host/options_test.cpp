// The tables of options, and how errors name options.
#include <gmock/gmock.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "advgpu/autoencoder.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/option_table.hpp"
#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

/// Returns the names of the data members of a struct in a public header.
std::set<std::string> declared_members(const char* header, const std::string& name) {
  const std::string text = read_file(std::filesystem::path(ADVGPU_SOURCE_DIR) / header);
  std::istringstream lines(text.substr(text.find("struct " + name + " {")));
  std::set<std::string> members;
  for (std::string line; std::getline(lines, line) && line != "};";) {
    line = line.substr(0, line.find("//"));
    if (line.find(';') == line.npos || line.find('(') != line.npos) continue;
    line.resize(std::min(line.find(';'), line.find(" =")));
    members.insert(line.substr(line.rfind(' ') + 1));
  }
  return members;
}

template <typename Options>
void expect_a_row_for_each_member(const std::set<std::string>& members) {
  std::set<std::string> rows;
  for (const auto& option : option_table(Options{})) {
    EXPECT_TRUE(rows.emplace(option.name).second) << option.name;
    for (const OptionValue& value : {option.lowest, option.highest}) {
      Options options;
      option.set(options, value);
      EXPECT_EQ(option.get(options), value) << option.name;
      for (const auto& other : option_table(options)) {
        EXPECT_TRUE(&other == &option || other.get(options) == other.get({}))
            << option.name << " and " << other.name << " share a member";
      }
    }
  }
  EXPECT_EQ(rows, members);
}

TEST(OptionTable, HasARowForEachMember) {
  expect_a_row_for_each_member<SkipGramOptions>(
      declared_members("host/include/advgpu/options.hpp", "SkipGramOptions"));
  expect_a_row_for_each_member<AutoencoderOptions>(
      declared_members("host/include/advgpu/autoencoder.hpp", "AutoencoderOptions"));
}

// The command has one flag for the two.
TEST(OptionTable, OptionsOfOneNameHaveOneType) {
  for (const OptionInfo& first : option_table(SkipGramOptions{})) {
    for (const OptionInfo& second : option_table(AutoencoderOptions{})) {
      EXPECT_TRUE(first.name != second.name || first.lowest.index() == second.lowest.index())
          << first.name;
    }
  }
}

TEST(OptionTable, RefusesAValueThatTheMemberCannotHold) {
  SkipGramOptions options;
  const auto table = option_table(options);
  const auto set = [&](std::string_view name, OptionValue value) {
    std::ranges::find(table, name, &OptionInfo::name)->set(options, value);
  };
  EXPECT_THROW(set("dim", (std::uint64_t{1} << 32) + 8), OptionError);
  EXPECT_THROW(set("dim", 8.0F), OptionError);
  EXPECT_THROW(set("adversary", std::string_view("fgsm")), OptionError);
  EXPECT_EQ(options, SkipGramOptions{});
  EXPECT_THROW(check_ranges(AutoencoderOptions{.decoder = static_cast<Decoder>(2)}), OptionError);
}

TEST(OptionTable, JsonHasWhatIsSetInItsShortestDigits) {
  EXPECT_EQ(autoencoder_json({.rate = 0.1F, .unit_features = false, .weights = Weights::as_given}),
            R"({"model":"rwr-gae","preset":"default","weights":"as-given","rate":0.1,)"
            R"("unit_features":false,"seed":1})");
}

TEST(ErrorMessage, OnlyItsOptionsAreRespelled) {
  const Scratch scratch;
  const auto path = scratch.write("header = true\x01--header", "a b\n#comments=false b\n");
  try {
    read_graph(path);
    FAIL();
  } catch (const InputError& error) {
    const std::string start =
        path.string() + ", line 2: '#comments=false' may be a name or start a comment; choose ";
    EXPECT_EQ(error.what(), start + "comments = false or comments = true");
    EXPECT_EQ(error.message([](Mention option) { return std::string(option.value); }),
              start + "false or true");
    EXPECT_THAT(error.options(), ::testing::ElementsAre("comments", "comments"));
    EXPECT_EQ(TrainingError("within " + error.marked()).options(), error.options());
  }
}

TEST(ErrorMessage, NoLibrarySourceSpellsAFlag) {
  const auto has_flag = ::testing::ContainsRegex(R"("([^"]* )?--[a-z{])");
  std::size_t strings = 0;
  for (const char* folder : {"/host/src", "/host/include", "/kernels"}) {
    for (const std::filesystem::path& file :
         std::filesystem::recursive_directory_iterator(ADVGPU_SOURCE_DIR + std::string(folder))) {
      const std::set<std::string> endings{".cpp", ".hpp", ".cu", ".cuh"};
      if (!endings.contains(file.extension())) continue;
      std::istringstream lines(read_file(file));
      for (std::string line; std::getline(lines, line);) {
        if (line.find('"') == line.npos) continue;
        ++strings;
        EXPECT_THAT(line, ::testing::Not(has_flag)) << file << " should call mention()";
      }
    }
  }
  EXPECT_GT(strings, 0U);
}

}  // namespace
}  // namespace advgpu::test
