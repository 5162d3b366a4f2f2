#include "host/src/io/zip.hpp"

#include <fmt/format.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <new>
#include <utility>

#include "host/src/system/host_memory.hpp"

namespace advgpu {
namespace {

constexpr std::size_t kZipStep = 1 << 20;
constexpr std::string_view kCorruptZip = "the zip archive is cut short or corrupt";

/// minizip's calls for a file in memory. They receive `position`, and the path that was opened.
zlib_filefunc64_def zip_calls(std::uint64_t* position) {
  return {
      .zopen64_file = [](void*, const void* path, int) { return const_cast<void*>(path); },
      .ztell64_file = [](void* at, void*) -> ZPOS64_T { return *static_cast<std::uint64_t*>(at); },
      .zclose_file = [](void*, void*) { return 0; },
      .zerror_file = [](void*, void*) { return 0; },
      .opaque = position};
}

/// minizip goes back to fill in a member's header, which a pipe does not allow. So it writes its
/// headers here, and its copy of the members' bytes goes nowhere.
struct ZipHeaders {
  std::string bytes;
  std::uint64_t start = 0;  ///< Where in the archive they belong.
  bool growing = true;
};

}  // namespace

NpzReader::NpzReader(const InputFile& source) : file(source), archive_(nullptr, unzClose) {
  zlib_filefunc64_def calls = zip_calls(&position_);
  calls.zread_file = [](void* at, void* input, void* out, uLong size) -> uLong {
    std::uint64_t& position = *static_cast<std::uint64_t*>(at);
    const std::string_view bytes = static_cast<const InputFile*>(input)->bytes();
    const std::size_t got =
        bytes.copy(static_cast<char*>(out), size, std::min(position, bytes.size()));
    position += got;
    return got;
  };
  calls.zseek64_file = [](void* at, void* input, ZPOS64_T offset, int origin) {
    std::uint64_t& position = *static_cast<std::uint64_t*>(at);
    if (origin == ZLIB_FILEFUNC_SEEK_END)
      position = static_cast<const InputFile*>(input)->bytes().size();
    position = offset + (origin == ZLIB_FILEFUNC_SEEK_SET ? 0 : position);
    return 0L;
  };
  archive_.reset(unzOpen2_64(&file, &calls));
  if (!archive_) file.fail(kCorruptZip);
}

bool NpzReader::has(const std::string& array) const {
  return unzLocateFile(archive_.get(), (array + ".npy").c_str(), 1) == UNZ_OK;
}

NpyArray NpzReader::read(const std::string& array) const {
  if (!has(array)) {
    file.fail(fmt::format(
        "this zip archive has no array '{}'; unpack it, or save a workbook as CSV", array));
  }
  unz_file_info64 member{};
  // Deflate packs at most 1032 bytes into one.
  if (unzGetCurrentFileInfo64(archive_.get(), &member, nullptr, 0, nullptr, 0, nullptr, 0) !=
          UNZ_OK ||
      member.uncompressed_size / 1032 > file.bytes().size() ||
      unzOpenCurrentFile(archive_.get()) != UNZ_OK) {
    file.fail(kCorruptZip);
  }
  require_host_memory(member.uncompressed_size, fmt::format("the archive's '{}'", array));
  if (member.compression_method == 0) {  // minizip would copy it a byte at a time.
    const std::uint64_t start =
        std::min<std::uint64_t>(unzGetCurrentFileZStreamPos64(archive_.get()), file.bytes().size());
    std::string stored(file.bytes().substr(start, member.uncompressed_size));
    if (crc32_z(0, reinterpret_cast<const Bytef*>(stored.data()), stored.size()) != member.crc)
      file.fail(kCorruptZip);
    return NpyArray(file, std::move(stored));
  }
  std::string bytes(member.uncompressed_size, 0);
  for (std::size_t at = 0; at < bytes.size(); at += kZipStep) {
    const auto step = static_cast<int>(std::min(kZipStep, bytes.size() - at));
    if (unzReadCurrentFile(archive_.get(), &bytes[at], step) != step) file.fail(kCorruptZip);
  }
  if (unzCloseCurrentFile(archive_.get()) != UNZ_OK) file.fail(kCorruptZip);
  return NpyArray(file, std::move(bytes));
}

void write_zip(OutputFile& file, std::span<const ZipMember> members) {
  std::uint64_t end = 0;
  ZipHeaders headers;
  zlib_filefunc64_def calls = zip_calls(&end);
  calls.zwrite_file = [](void* at, void* sink, const void* bytes, uLong size) {
    auto& kept = *static_cast<ZipHeaders*>(sink);
    const std::uint64_t offset = (*static_cast<std::uint64_t*>(at) += size) - size - kept.start;
    if (kept.growing || offset < kept.bytes.size()) {
      kept.bytes.replace(offset, size, static_cast<const char*>(bytes), size);
    }
    return size;
  };
  calls.zseek64_file = [](void* at, void*, ZPOS64_T offset, int) {
    *static_cast<std::uint64_t*>(at) = offset;
    return 0L;
  };
  const auto check = [](int status) {
    if (status != ZIP_OK) throw std::bad_alloc();  // Nothing else can fail in memory.
  };
  const auto close = [](void* open) { return zipClose(open, nullptr); };
  std::unique_ptr<void, decltype(close)> archive(
      zipOpen2_64(&headers, APPEND_STATUS_CREATE, nullptr, &calls));
  const zip_fileinfo undated{.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  for (const ZipMember& member : members) {
    check(zipOpenNewFileInZip64(archive.get(), member.name.c_str(), &undated, nullptr, 0, nullptr,
                                0, nullptr, 0, 0, 1));
    headers.growing = false;
    member.list_pieces([&](std::string_view piece) {
      for (std::size_t at = 0; at < piece.size(); at += kZipStep) {
        check(zipWriteInFileInZip(archive.get(), &piece[at],
                                  static_cast<unsigned>(std::min(kZipStep, piece.size() - at))));
      }
    });
    check(zipCloseFileInZip(archive.get()));
    file.write(std::exchange(headers, {.start = end}).bytes);
    member.list_pieces([&](std::string_view piece) { file.write(piece); });
  }
  check(close(archive.release()));
  file.write(headers.bytes);
}

}  // namespace advgpu
