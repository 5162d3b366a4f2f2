// Offsets and signatures are those of PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.
#include "host/src/io/zip.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <new>
#include <utility>

#include "host/src/host_memory.hpp"

namespace advgpu {
namespace {

static_assert(std::endian::native == std::endian::little, "zip and npy files are read in place");

constexpr std::uint64_t kLocalHeader = 0x04034B50;
constexpr std::uint64_t kCentralHeader = 0x02014B50;
constexpr std::uint64_t kDirectoryEnd = 0x06054B50;
constexpr std::uint64_t kDirectoryEnd64 = 0x06064B50;
constexpr std::uint64_t kEndLocator64 = 0x07064B50;
constexpr std::uint64_t kSeeZip64 = 0xFFFFFFFF;
constexpr std::uint64_t kZip64Version = 45;

std::uint64_t zip_checksum(std::uint64_t so_far, std::string_view bytes) {
  return bytes.empty()
             ? so_far
             : crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// Little-endian fields, each a value and its size in bytes.
std::string zip_fields(std::initializer_list<std::pair<std::uint64_t, std::size_t>> fields) {
  std::string bytes;
  for (const auto& [value, size] : fields) {
    bytes.append(reinterpret_cast<const char*>(&value), size);
  }
  return bytes;
}

/// Grows with what the stream really holds, so a false size allocates nothing.
std::string inflate_raw(std::string_view packed, std::uint64_t size) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  constexpr std::size_t kStep = 1 << 20;
  std::string bytes;
  for (int status = Z_OK; status == Z_OK && stream.total_out <= size;) {
    bytes.resize(stream.total_out + std::min<std::uint64_t>(kStep, size) + 1);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data())) + stream.total_in;
    stream.avail_in = static_cast<uInt>(std::min(kStep, packed.size() - stream.total_in));
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data()) + stream.total_out;
    stream.avail_out = static_cast<uInt>(bytes.size() - stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  bytes.resize(stream.total_out);
  return bytes;
}

}  // namespace

void ZipReader::refuse() const { file_.fail("the zip archive is cut short or corrupt"); }

std::string_view ZipReader::slice(std::uint64_t offset, std::uint64_t size) const {
  if (offset > file_.bytes().size() || size > file_.bytes().size() - offset) refuse();
  return file_.bytes().substr(offset, size);
}

std::uint64_t ZipReader::number(std::uint64_t offset, std::uint64_t size) const {
  std::uint64_t value = 0;
  std::memcpy(&value, slice(offset, size).data(), size);
  return value;
}

ZipReader::ZipReader(const InputFile& file) : file_(file) {
  const std::size_t end = file.bytes().rfind(zip_fields({{kDirectoryEnd, 4}}));
  if (end == std::string_view::npos) refuse();
  const bool wide = end >= 20 && number(end - 20, 4) == kEndLocator64;
  std::uint64_t at = wide ? number(number(end - 12, 8) + 48, 8) : number(end + 16, 4);
  while (number(at, 4) == kCentralHeader) {
    Member member{number(at + 10, 2), number(at + 16, 4), number(at + 24, 4), number(at + 20, 4),
                  number(at + 42, 4)};
    const std::string_view name = slice(at + 46, number(at + 28, 2));
    const std::uint64_t extras_end = at + 46 + name.size() + number(at + 30, 2);
    for (auto extra = at + 46 + name.size(); extra < extras_end;
         extra += 4 + number(extra + 2, 2)) {
      if (number(extra, 2) != 1) continue;
      std::uint64_t next = extra + 4;
      for (std::uint64_t* field : {&member.size, &member.packed_size, &member.offset}) {
        if (*field == kSeeZip64) *field = number(std::exchange(next, next + 8), 8);
      }
    }
    members_[std::string(name)] = member;
    at = extras_end + number(at + 32, 2);
  }
}

std::string ZipReader::read(const std::string& name) const {
  const auto found = members_.find(name);
  if (found == members_.end()) file_.fail(fmt::format("the archive has no '{}'", name));
  const Member& member = found->second;
  if (number(member.offset, 4) != kLocalHeader) refuse();
  const std::string_view packed =
      slice(member.offset + 30 + number(member.offset + 26, 2) + number(member.offset + 28, 2),
            member.packed_size);
  // Deflate packs at most 1032 bytes into one.
  if (member.size / 1032 > packed.size()) refuse();
  require_host_memory(member.size, fmt::format("the archive's '{}'", name));
  std::string bytes =
      member.method == Z_DEFLATED ? inflate_raw(packed, member.size) : std::string(packed);
  if (bytes.size() != member.size || zip_checksum(0, bytes) != member.checksum) refuse();
  return bytes;
}

void write_zip(OutputFile& file, std::span<const ZipMember> members) {
  constexpr std::uint64_t kFirstDay = 0x21;  // 1 January 1980.
  std::string directory;
  std::uint64_t offset = 0;
  for (const ZipMember& member : members) {
    std::uint64_t size = 0;
    std::uint64_t checksum = 0;
    for (const std::string_view piece : member.pieces) {
      size += piece.size();
      checksum = zip_checksum(checksum, piece);
    }
    const std::string common = zip_fields({{kZip64Version, 2},
                                           {0, 6},
                                           {kFirstDay, 2},
                                           {checksum, 4},
                                           {kSeeZip64, 4},
                                           {kSeeZip64, 4},
                                           {member.name.size(), 2}});
    const std::string local = zip_fields({{kLocalHeader, 4}}) + common + zip_fields({{20, 2}}) +
                              member.name + zip_fields({{1, 2}, {16, 2}, {size, 8}, {size, 8}});
    directory += zip_fields({{kCentralHeader, 4}, {kZip64Version, 2}}) + common +
                 zip_fields({{28, 2}, {0, 6}, {0, 4}, {kSeeZip64, 4}}) + member.name +
                 zip_fields({{1, 2}, {24, 2}, {size, 8}, {size, 8}, {offset, 8}});
    file.write(local);
    for (const std::string_view piece : member.pieces) file.write(piece);
    offset += local.size() + size;
  }
  const std::uint64_t count = members.size();
  file.write(directory);
  file.write(zip_fields({{kDirectoryEnd64, 4},
                         {44, 8},
                         {kZip64Version, 2},
                         {kZip64Version, 2},
                         {0, 8},
                         {count, 8},
                         {count, 8},
                         {directory.size(), 8},
                         {offset, 8}}));
  file.write(zip_fields({{kEndLocator64, 4}, {0, 4}, {offset + directory.size(), 8}, {1, 4}}));
  file.write(zip_fields({{kDirectoryEnd, 4},
                         {0, 4},
                         {count, 2},
                         {count, 2},
                         {directory.size(), 4},
                         {std::min(offset, kSeeZip64), 4},
                         {0, 2}}));
}

}  // namespace advgpu
