#include "host/src/io/commit_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cerrno>
#include <string>

#include "advgpu/errors.hpp"
#include "advgpu/output_file.hpp"

namespace advgpu {
namespace {

/// Every path that leads to one file gives one lock. The file's own name may be too long to extend.
std::filesystem::path lock_path(const std::filesystem::path& first) {
  const std::filesystem::path target = end_of_links(first);
  const std::string name = target.filename();
  return target.parent_path() /
         fmt::format(".advgpu-{:08x}.lock",
                     crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size()));
}

bool take_lock(const Descriptor& file, int kind) {
  while (flock(file.get(), kind) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

/// Whether `path` leads to the open file, or neither exists.
bool still_leads_to(const std::filesystem::path& path, const Descriptor& file) {
  struct stat named{};
  struct stat held{};
  if (stat(path.c_str(), &named) != 0) return file.get() < 0;
  return fstat(file.get(), &held) == 0 && named.st_dev == held.st_dev &&
         named.st_ino == held.st_ino;
}

}  // namespace

CommitLock::CommitLock(const std::filesystem::path& first) : path_(lock_path(first)) {
  constexpr mode_t kAnyWriter = 0666;
  // The holder removes the lock file as it releases it, so a waiter must then lock a new one.
  do {
    file_ = Descriptor(open(path_.c_str(), O_CREAT | O_RDWR | O_NOFOLLOW | O_CLOEXEC, kAnyWriter));
    if (file_.get() < 0) file_ = Descriptor(open(path_.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  } while (take_lock(file_, LOCK_EX) && !still_leads_to(path_, file_));
}

CommitLock::~CommitLock() {
  unlink(path_.c_str());
  // Closing is not enough if a child process has inherited the descriptor.
  flock(file_.get(), LOCK_UN);
}

void read_with_its_names(const std::filesystem::path& path, const std::function<void()>& read) {
  if (strcasecmp(path.extension().c_str(), ".npy") != 0) return read();
  constexpr int kAttempts = 100;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    // While the file is held open, no other file can be given its inode number.
    const Descriptor array(open(path.c_str(), O_PATH | O_CLOEXEC));
    try {
      read();
      if (still_leads_to(path, array)) return;
    } catch (const InputError&) {
      // The array may be missing because a writer has set it aside, so wait for that writer. A lock
      // file that a killed writer left behind causes no wait.
      const Descriptor lock(open(lock_path(path).c_str(), O_RDONLY | O_CLOEXEC));
      const bool writing = lock.get() >= 0 && attempt + 1 < kAttempts;
      if (writing && take_lock(lock, LOCK_SH)) flock(lock.get(), LOCK_UN);
      if (!writing && still_leads_to(path, array)) throw;
    }
  }
  throw InputError(fmt::format("{}: it is replaced faster than it can be read", path.string()));
}

}  // namespace advgpu
