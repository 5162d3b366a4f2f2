#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/files.hpp"

namespace advgpu::test {

struct Outcome {
  int exit_code = 0;
  std::string out;
  std::string err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// Runs the command that lies beside this binary, in a scratch folder.
class CommandTest : public ::testing::Test {
 public:
  static std::filesystem::path program() {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename("advgpu");
  }

  Outcome advgpu(const std::string& arguments) const {
    return shell(fmt::format("'{}' {}", program().string(), arguments));
  }

  Outcome shell(const std::string& commands) const {
    const Scratch streams;
    const std::string line =
        fmt::format("cd '{0}' && {{ {1}; }} >'{2}/out' 2>'{2}/err'", scratch.path().string(),
                    commands, streams.path().string());
    const int status = std::system(line.c_str());  // NOLINT(concurrency-mt-unsafe)
    return {WEXITSTATUS(status), read_file(streams / "out"), read_file(streams / "err")};
  }

  Scratch scratch;
};

}  // namespace advgpu::test
