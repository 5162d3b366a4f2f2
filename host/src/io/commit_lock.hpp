// Keeps files that belong together, such as an array and its names, from being mixed by two writers
// or by a writer and a reader. commit_together() is the writers' side.
#pragma once

#include <filesystem>
#include <functional>

#include "host/src/io/descriptor.hpp"

namespace advgpu {

/// Waits until no other process or thread is replacing the set of files that `first` heads. The
/// lock is a hidden file beside it, which exists only meanwhile. A file system without locks gives
/// no such protection, but the files are still written.
class CommitLock {
 public:
  explicit CommitLock(const std::filesystem::path& first);
  CommitLock(const CommitLock&) = delete;
  CommitLock& operator=(const CommitLock&) = delete;
  ~CommitLock();

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

/// Calls `read()`, which reads `path` and perhaps the names beside it. If that is a .npy file that
/// was replaced meanwhile, the names may be another array's, so `read()` is called again.
void read_with_its_names(const std::filesystem::path& path, const std::function<void()>& read);

}  // namespace advgpu
