#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "advgpu/export.hpp"

namespace advgpu {

/// A file that appears whole at commit(), or not at all. Until then an earlier file stays as it is,
/// and a process that dies leaves nothing behind. Every fault is an OutputError.
///
/// A symbolic link stays, and its target is replaced. A device, a pipe, /dev/stdout and "-" cannot
/// be replaced, so they receive the bytes as they come.
class ADVGPU_API OutputFile {
 public:
  /// Throws at once if the place cannot be written.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(OutputFile&&) noexcept;
  OutputFile& operator=(OutputFile&&) noexcept;
  ~OutputFile();

  const std::filesystem::path& path() const;
  /// Whether this is a device or a pipe.
  bool is_stream() const;

  /// Small pieces are buffered.
  void write(std::string_view bytes);
  /// Puts what was written on the disk, still unseen.
  void flush();
  /// Call it once, last.
  void commit();

  /// Commits files that belong together, and removes the `obsolete` ones that an earlier set had.
  ///
  /// No two sets are ever mixed. Writers of the same first file take turns, and a fault leaves the
  /// earlier set. The first file goes before any other changes, and comes back last, so a kill in
  /// that instant leaves it missing, with the earlier files under hidden names.
  static void commit_together(std::span<OutputFile> files,
                              std::span<const std::filesystem::path> obsolete = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// The file that an output to `path` would replace, whether or not it exists. If the symbolic links
/// lead to one of the process's descriptors, they end at its entry in /proc/self/fd.
ADVGPU_API std::filesystem::path end_of_links(std::filesystem::path path);

}  // namespace advgpu
