#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "advgpu/export.hpp"

namespace advgpu {

/// A file that appears whole at commit(), or not at all. Until then, any earlier file at the path
/// stays as it is, and a process that dies leaves nothing behind. Every failure is an OutputError.
///
/// If the path is a symbolic link, the link stays and its target is replaced. A device, a pipe,
/// /dev/stdout and "-" cannot be replaced, so they receive the bytes as they are written.
///
///     advgpu::OutputFile file("notes.txt");
///     file.write("Hello\n");
///     file.commit();
class ADVGPU_API OutputFile {
 public:
  /// Throws at once if the path cannot be written.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(OutputFile&&) noexcept;
  OutputFile& operator=(OutputFile&&) noexcept;
  ~OutputFile();

  const std::filesystem::path& path() const;
  /// Whether this is a device or a pipe.
  bool is_stream() const;

  /// Appends bytes to the file. Small pieces are buffered.
  void write(std::string_view bytes);
  /// Puts what has been written on the disk, without yet making the file appear.
  void flush();
  /// Makes the file appear under its name. Call it once, after the last write().
  void commit();

  /// Commits a set of files that belong together. It also removes the `obsolete` files, which an
  /// earlier set may have had and this one lacks.
  ///
  /// Files of two sets are never mixed. Writers whose sets have the same first file take turns, and
  /// a failure leaves the earlier set in place. The first file is removed before any other changes,
  /// and is put back last. So a process that is killed in that instant leaves the first file
  /// missing, and the earlier files under hidden names.
  static void commit_together(std::span<OutputFile> files,
                              std::span<const std::filesystem::path> obsolete = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Follows symbolic links to the file that an output to `path` would replace, which need not exist.
/// If the links lead to one of this process's descriptors, it returns that entry of /proc/self/fd.
ADVGPU_API std::filesystem::path end_of_links(std::filesystem::path path);

}  // namespace advgpu
