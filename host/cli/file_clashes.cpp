#include "file_clashes.hpp"

#include <fmt/format.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "advgpu/errors.hpp"
#include "advgpu/output_file.hpp"
#include "advgpu/vector_files.hpp"

namespace advgpu::cli {
namespace {

namespace fs = std::filesystem;

/// Every positional argument is an input too. Only `train` writes its --checkpoint.
constexpr std::array kInputFlags{"--among", "--pairs", "--queries", "--checkpoint", "--features",
                                 "--fit",   "--init",  "--labels",  "--valid"};
constexpr std::array kOutputFlags{"--output", "--context-out", "--coordinates"};

/// The files that a subcommand writes or removes, if its output is a folder.
std::vector<const char*> files_in_output_folder(std::string_view command) {
  if (command == "planted") return {"edges.tsv", "labels.tsv"};
  if (command == "rmat") return {"edges.tsv"};
  if (command != "split") return {};
  return {"train.tsv",    "train-neg.tsv", "test-pos.tsv",
          "test-neg.tsv", "valid-pos.tsv", "valid-neg.tsv"};
}

/// A file's device and number. One that does not exist yet has its folder's, and its own name.
using FileIdentity = std::tuple<dev_t, ino_t, std::string>;

/// One use of a file. The path "-" is standard input or output.
struct FileUse {
  std::string role;
  fs::path path;
  bool written = false;

  /// Terminals, sockets and devices such as /dev/null have none, since sharing them loses nothing.
  std::optional<FileIdentity> identity() const {
    struct stat found{};
    const int stream = written ? STDOUT_FILENO : STDIN_FILENO;
    if ((path == "-" ? fstat(stream, &found) : stat(path.c_str(), &found)) == 0) {
      if (!S_ISREG(found.st_mode) && !S_ISFIFO(found.st_mode)) return std::nullopt;
      return FileIdentity(found.st_dev, found.st_ino, "");
    }
    const fs::path place = "." / end_of_links(path);
    if (stat(place.parent_path().c_str(), &found) != 0) return std::nullopt;
    return FileIdentity(found.st_dev, found.st_ino, place.filename());
  }

  /// A writer goes by the ending, and a reader by the first bytes too.
  bool is_array() const {
    const fs::path name = !written && path.extension() == ".gz" ? path.stem() : path;
    if (strcasecmp(name.extension().c_str(), ".npy") == 0) return true;
    if (std::error_code absent; written || !is_regular_file(path, absent)) return false;
    constexpr std::string_view kMagic = "\x93NUMPY";
    std::string start(kMagic.size(), '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    return start == kMagic;
  }
};

std::vector<FileUse> list_file_uses(const CLI::App& command) {
  std::vector<FileUse> uses;
  const auto add = [&](const FileUse& use) {
    uses.push_back(use);
    if (!use.is_array()) return;
    for (const fs::path& names : names_files(use.path)) {
      uses.push_back({"the names beside " + use.path.string(), names, use.written});
    }
  };
  const std::vector<const char*> in_folder = files_in_output_folder(command.get_name());
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    const bool written = std::ranges::count(kOutputFlags, name) > 0 ||
                         (name == "--checkpoint" && command.get_name() == "train");
    if (!written && !option->get_positional() && std::ranges::count(kInputFlags, name) == 0) {
      continue;
    }
    for (const fs::path path : option->results()) {
      if (path.empty()) continue;
      if (!written || in_folder.empty()) {
        add({name, path, written});
        continue;
      }
      for (const char* file : in_folder)
        add({fmt::format("the {} of {}", file, name), path / file, true});
    }
  }
  // Where the output is optional, --json only chooses its format.
  const CLI::Option* const output = command.get_option_no_throw("--output");
  const CLI::Option* const json = command.get_option_no_throw("--json");
  if (output != nullptr && output->get_required() && json != nullptr && json->count() > 0) {
    uses.push_back({"--json", "-", true});
  }
  return uses;
}

void refuse_clash(const FileUse& first, const FileUse& second) {
  if (!first.written && !second.written) return;
  if (first.written && second.written && first.path == "-" && second.path == "-") {
    throw OptionError(fmt::format("{} and {} both need stdout", first.role, second.role));
  }
  if (const auto identity = first.identity(); !identity || identity != second.identity()) return;
  const fs::path& shown = first.path == "-" ? second.path : first.path;
  throw OptionError(fmt::format(
      "{} and {} are the same file{}, so the run would replace {}; choose another output",
      first.role, second.role, shown == "-" ? "" : ", " + shown.string(),
      first.written && second.written ? "one result with the other" : "its input"));
}

/// Only the exit code can tell of this clash, since a message would itself be added to the input.
void refuse_log_in_input(const FileUse& use) {
  const auto log = FileUse{.path = "/proc/self/fd/2"}.identity();
  if (use.written || !log || use.identity() != log) return;
  close(STDERR_FILENO);
  throw OptionError(use.role + " and standard error are the same file");
}

/// The run's own files will take the numbers that are free now.
void refuse_closed_descriptor(const FileUse& use) {
  const fs::path place = end_of_links(use.path);
  std::error_code absent;
  if (!exists(place, absent) && equivalent(place.parent_path(), "/proc/self/fd", absent)) {
    throw OptionError(fmt::format("{} is {}, which is not open", use.role, use.path.string()));
  }
}

}  // namespace

void refuse_file_clashes(const CLI::App& app) {
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
  const std::vector<FileUse> uses = list_file_uses(*command);
  std::ranges::for_each(uses, refuse_log_in_input);
  for (std::size_t index = 0; index < uses.size(); ++index) {
    const FileUse& use = uses[index];
    refuse_closed_descriptor(use);
    if (!use.written) refuse_clash(use, {"standard output", "-", true});
    for (std::size_t earlier = 0; earlier < index; ++earlier) refuse_clash(uses[earlier], use);
  }
}

}  // namespace advgpu::cli
