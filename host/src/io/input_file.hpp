#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/src/io/descriptor.hpp"
#include "host/src/text.hpp"

namespace advgpu {

/// Thrown when a fault is found in a part of a file that is not held in memory. InputFile::stream()
/// then reads the whole file, so that the message can give the line.
struct NeedsWholeFile {};

/// A file in memory, inflated if it was gzipped. Line feeds follow its last byte, so a scan for the
/// end of a line needs no other bound, even a word at a time.
class InputFile {
 public:
  static constexpr std::size_t kPadding = 16;
  static constexpr std::size_t kLongestLine = 16 << 20;

  /// Returns `read(file)`. Of a large plain text file only the first lines are held, and read_rows
  /// streams the rest through the cache. If anything is amiss, `read` starts again on all of it.
  template <typename Read>
  static auto stream(const std::filesystem::path& path, const Read& read) {
    try {
      InputFile head(path, true);
      return read(head);
    } catch (const NeedsWholeFile&) {
      InputFile whole(path);
      return read(whole);
    }
  }

  /// The path "-" is standard input. A folder stands for its files "part-*", end to end.
  explicit InputFile(const std::filesystem::path& path) : InputFile(path, false) {}
  InputFile(std::filesystem::path name, const std::string& bytes);

  std::string name() const { return name_; }
  std::string_view bytes() const { return bytes_; }
  /// Whether bytes() is only the start.
  bool partial() const { return disk_size_ != 0; }
  /// The bytes from `position` to the file's end, held or not.
  std::uint64_t size_from(const char* position) const;
  /// Estimates the number of lines from samples taken all along the file.
  std::uint64_t estimate_lines() const;

  struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };
  /// The next whole lines in `range`, which then starts after them. Those of a partial file lie in
  /// `buffer`, padded like bytes().
  std::string_view next_lines(Range& range, std::string& buffer) const;
  /// Cuts the file from `position` on into at most `count` ranges of whole lines.
  std::vector<Range> cut(const char* position, std::size_t count) const;

  /// The name's ending in lower case, not counting ".gz".
  std::string ending() const;

  /// Acts on a byte-order mark, and refuses what is not text or has a line over kLongestLine. Call
  /// it before reading lines.
  void expect_text();

  /// Frees the bytes. The name stays, for messages.
  void release() {
    seal(0);
    disk_size_ = 0;
  }

  /// Counts from 1. Takes time linear in the position.
  std::size_t line_of(const char* position) const;
  /// These throw an InputError that names the file, and the line of `position`.
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail(const char* position, std::string_view cause) const;

 private:
  InputFile(const std::filesystem::path& path, bool may_stream);
  bool read_head(std::uint64_t size);
  void append(int source, std::uint64_t disk_size);
  void read_parts(const std::filesystem::path& folder);
  std::size_t check_lines(std::size_t from) const;
  std::string_view read_at(std::uint64_t offset, std::size_t size, std::string& buffer) const;

  void reserve(std::size_t size);
  void seal(std::size_t size);
  void decode_utf16();

  std::filesystem::path name_;
  std::unique_ptr<char, void (*)(void*)> memory_{nullptr, std::free};
  std::string_view bytes_;
  Descriptor descriptor_;
  std::uint64_t disk_size_ = 0;  ///< 0 unless partial.
};

}  // namespace advgpu
