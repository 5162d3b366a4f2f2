#include "advgpu/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>

#include "advgpu/errors.hpp"
#include "advgpu/vector_files.hpp"
#include "host/src/io/descriptor.hpp"
#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

class OutputFiles : public ::testing::Test {
 protected:
  static void save(const std::filesystem::path& path, std::string_view bytes) {
    OutputFile file(path);
    file.write(bytes);
    file.commit();
  }

  void expect_only_the_earlier_file() const {
    EXPECT_EQ(read_file(earlier), "earlier");
    EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(scratch.path())), 1);
  }

  Scratch scratch;
  const std::filesystem::path earlier = scratch.write("out", "earlier");
};

// A kill at this point runs no destructor, so what is in the folder now is what it would leave.
TEST_F(OutputFiles, NothingShowsBeforeTheCommit) {
  const int nameless = open(scratch.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
  close(nameless);
  OutputFile file(earlier);
  expect_only_the_earlier_file();
  file.write("new");
  file.flush();
  if (nameless >= 0) expect_only_the_earlier_file();
  file.commit();
  EXPECT_EQ(read_file(earlier), "new");
  EXPECT_THROW(file.write("more"), OutputError);
}

TEST_F(OutputFiles, AFailedWriteLeavesTheEarlierFile) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  {
    OutputFile file(earlier);
    setrlimit(RLIMIT_FSIZE, &small);
    EXPECT_THROW(file.write(std::string(1 << 17, 'x')), OutputError);
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_THROW(file.commit(), OutputError);
  }
  std::signal(SIGXFSZ, handler);
  expect_only_the_earlier_file();
}

TEST_F(OutputFiles, ABadPlaceIsFoundAtOnce) {
  std::filesystem::create_symlink("loop", scratch / "loop");
  for (const auto& path : {scratch / "no/out", scratch.path(), earlier / "out", scratch / "loop",
                           scratch / std::string(300, 'x'), std::filesystem::path()}) {
    EXPECT_THROW(OutputFile{path}, OutputError) << path;
  }
}

TEST_F(OutputFiles, LinksAndPermissionsStay) {
  using std::filesystem::perms;
  permissions(earlier, perms::owner_read | perms::owner_write);
  std::filesystem::create_symlink("out", scratch / "link");
  save(scratch / "link", "new");
  EXPECT_TRUE(is_symlink(scratch / "link"));
  EXPECT_EQ(read_file(earlier), "new");
  EXPECT_EQ(status(earlier).permissions(), perms::owner_read | perms::owner_write);
}

TEST_F(OutputFiles, StreamsAreWrittenThrough) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  save(fmt::format("/dev/fd/{}", ends[1]), "piped");
  std::string got(5, ' ');
  EXPECT_EQ(read(ends[0], got.data(), got.size()), 5);
  EXPECT_EQ(got, "piped");

  const int appending = open(earlier.c_str(), O_WRONLY | O_APPEND);
  save(fmt::format("/dev/fd/{}", appending), ", then more");
  EXPECT_EQ(read_file(earlier), "earlier, then more");
  for (const int descriptor : {ends[0], ends[1], appending}) close(descriptor);

  EXPECT_TRUE(OutputFile("/dev/null").is_stream());
}

TEST_F(OutputFiles, WhatIsPrintedToAClosedStreamReachesNoFile) {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const int usual = fcntl(stream, F_DUPFD, 10);
    close(stream);
    OutputFile file(earlier);
    const OutputFile device("/dev/null");
    const bool still_closed = fcntl(stream, F_GETFD) < 0 && write(stream, "log", 3) < 0;
    file.write("result");
    file.commit();
    dup2(usual, stream);
    close(usual);
    EXPECT_TRUE(still_closed);
    EXPECT_EQ(read_file(earlier), "result");
  }
}

class ArrayAndNames : public ::testing::Test {
 protected:
  /// Writes one node, whose name spells its only value.
  static void save(const std::filesystem::path& path, int run) {
    Names names;
    names.push_back(std::to_string(run));
    const auto value = static_cast<float>(run);
    VectorWriter(path, names).write({&value, 1, 1}, 1);
  }

  /// Returns the run that wrote both files, or -1 if they are mixed.
  static int run_of(const std::filesystem::path& path) {
    const NamedVectors found = read_vectors(path);
    const auto run = static_cast<int>(found.vectors.values()[0]);
    return found.names[0] == std::to_string(run) ? run : -1;
  }

  /// The files that come (+) and go (-) while a run saves, in order. A kill leaves the start of it.
  std::string changes_of(int run) const {
    const Descriptor events(inotify_init1(IN_NONBLOCK));
    constexpr std::uint32_t kArrival = IN_CREATE | IN_MOVED_TO;
    inotify_add_watch(events.get(), scratch.path().c_str(), kArrival | IN_DELETE | IN_MOVED_FROM);
    save(array, run);
    std::string bytes(1 << 14, '\0');
    const ssize_t size = read(events.get(), bytes.data(), bytes.size());
    std::string changes;
    inotify_event event{};
    for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
      std::memcpy(&event, &bytes[at], sizeof event);
      const char* const name = &bytes[at + sizeof event];
      if (*name == 'v')
        changes += fmt::format("{}{} ", (event.mask & kArrival) != 0 ? '+' : '-', name);
    }
    return changes;
  }

  std::ptrdiff_t file_count() const {
    return std::ranges::distance(std::filesystem::directory_iterator(scratch.path()));
  }

  Scratch scratch;
  const std::filesystem::path array = scratch / "v.npy";
};

TEST_F(ArrayAndNames, TheArrayIsNeverBesideOtherNames) {
  EXPECT_EQ(changes_of(1), "+v.names.txt +v.npy ");
  EXPECT_EQ(changes_of(2), "-v.npy -v.names.txt +v.names.txt +v.npy ");
  EXPECT_EQ(changes_of(2), "+v.names.txt +v.npy ");
  EXPECT_EQ(file_count(), 2);
}

TEST_F(ArrayAndNames, WritersAtOnceLeaveOneRunsFiles) {
  for (int round = 0; round < 100; ++round) {
    std::vector<std::jthread> writers;
    for (const int run : {1, 2, 3}) writers.emplace_back(save, array, run);
    writers.clear();
    ASSERT_GT(run_of(array), 0);
  }
  EXPECT_EQ(file_count(), 2);
}

TEST_F(ArrayAndNames, AReaderBesideAWriterGetsOneRunsFiles) {
  save(array, 1);
  std::atomic<int> reads = 0;
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int run = 2; !stop.stop_requested(); ++run) {
      const int before = reads;
      save(array, run);
      while (reads == before && !stop.stop_requested()) std::this_thread::yield();
    }
  });
  for (int run = 0; run < 300; ++reads) {
    run = run_of(array);
    ASSERT_GT(run, 0);
  }
}

TEST_F(ArrayAndNames, AFaultPutsTheEarlierFilesBack) {
  save(array, 1);
  std::filesystem::create_directory(scratch / "folder");
  std::vector<OutputFile> files;
  for (const char* name : {"v.npy", "v.names.txt"}) files.emplace_back(scratch / name).write("new");
  EXPECT_THROW(OutputFile::commit_together(files, std::array{scratch / "folder"}), OutputError);
  files.clear();
  EXPECT_EQ(run_of(array), 1);
  EXPECT_EQ(file_count(), 3);
}

TEST_F(ArrayAndNames, WritingThroughALinkRenewsTheNamesBesideItsTarget) {
  save(array, 1);
  std::filesystem::create_symlink("v.npy", scratch / "latest.npy");
  save(scratch / "latest.npy", 2);
  EXPECT_EQ(run_of(scratch / "latest.npy"), 2);
  EXPECT_EQ(run_of(array), 2);
}

}  // namespace
}  // namespace advgpu::test
