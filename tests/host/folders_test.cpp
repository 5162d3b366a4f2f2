// docs/architecture.md gives the order of the folders.
#include <gmock/gmock.h>

#include <filesystem>
#include <sstream>

#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

TEST(SourceFolders, IncludeOnlyThoseBelowThem) {
  // A path belongs to the last of these that it starts with.
  const std::vector<std::string> upwards{
      "host/include/",         "kernels/",        "kernels/cpu/",
      "kernels/cuda/",         "host/src/",       "host/src/system/",
      "host/src/graph/",       "host/src/shard/", "host/src/io/",
      "host/src/plans/",       "host/src/run/",   "host/src/skip_gram/",
      "host/src/autoencoder/", "host/src/api/",   "host/src/eval/",
      "host/src/report/",      "host/src/links/"};
  const auto level_of = [&](const std::string& path) {
    std::size_t level = 0;
    for (std::size_t i = 0; i < upwards.size(); ++i) {
      if (path.starts_with(upwards[i])) level = i;
    }
    return level;
  };
  std::size_t includes = 0;
  const std::filesystem::path root = ADVGPU_SOURCE_DIR;
  for (const char* folder : {"host/include", "host/src", "kernels"}) {
    for (const std::filesystem::path& file :
         std::filesystem::recursive_directory_iterator(root / folder)) {
      if (!std::filesystem::is_regular_file(file)) continue;
      std::istringstream lines(read_file(file));
      constexpr std::string_view kInclude = "#include \"";
      for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with(kInclude)) continue;
        ++includes;
        const bool joins_the_models =
            file.parent_path().filename() == "autoencoder" && line.find("/skip_gram/") != line.npos;
        EXPECT_FALSE(joins_the_models) << file;
        EXPECT_LE(level_of(line.substr(kInclude.size())), level_of(file.lexically_relative(root)))
            << file << ": " << line;
      }
    }
  }
  EXPECT_GT(includes, 0U);
}

}  // namespace
}  // namespace advgpu::test
