#include "host/src/run/archive.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <vector>

namespace advgpu {
namespace {

constexpr std::string_view kArchiveMagic =
    "\x89"
    "advgpu-model\r\n\x1A";
constexpr std::uint64_t kArchiveVersion = 1;
constexpr std::size_t kWord = sizeof(std::uint64_t);

std::string word_bytes(std::uint64_t word) { return {reinterpret_cast<const char*>(&word), kWord}; }

std::uint64_t first_word(std::string_view bytes) {
  std::uint64_t word = 0;
  bytes.copy(reinterpret_cast<char*>(&word), kWord);
  return word;
}

std::size_t element_bytes(std::string_view type) {
  if (type == archive_type<char>()) return 1;
  return type == archive_type<std::uint64_t>() ? 8 : 4;
}

}  // namespace

std::uint32_t extend_checksum(std::uint32_t checksum, std::span<const std::byte> bytes) {
  if (bytes.empty()) return checksum;  // zlib starts again at a null pointer.
  return static_cast<std::uint32_t>(
      crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

ArchiveWriter::ArchiveWriter(const std::filesystem::path& path, const ArchiveHeader& header)
    : file_(path) {
  write(kArchiveMagic);
  write(word_bytes(kArchiveVersion));
  write_json(header);
}

void ArchiveWriter::add_names(const Names& names) {
  std::string text;
  std::vector<std::uint64_t> ends(names.size());
  for (std::size_t node = 0; node < names.size(); ++node) ends[node] = (text += names[node]).size();
  add("name_text", MatrixView<const char>{text.data(), 1, text.size()});
  add("name_ends", MatrixView<const std::uint64_t>{ends.data(), ends.size(), 1});
}

void ArchiveWriter::commit() {
  file_.write(word_bytes(checksum_));
  file_.commit();
}

void ArchiveWriter::write(std::string_view bytes) {
  file_.write(bytes);
  size_ += bytes.size();
  checksum_ = extend_checksum(checksum_, std::as_bytes(std::span(bytes)));
}

void ArchiveWriter::pad() { write(std::string(kernels::round_up(size_, kWord) - size_, '\0')); }

void ArchiveWriter::write_json(const ArchiveHeader& object) {
  const std::string text = object.dump(-1, ' ', false, ArchiveHeader::error_handler_t::replace);
  write(word_bytes(text.size()));
  write(text);
  pad();
}

void ArchiveWriter::begin_array(std::string_view name, std::string_view type, std::size_t rows,
                                std::size_t columns) {
  write_json({{"name", name}, {"type", type}, {"rows", rows}, {"columns", columns}});
}

void ArchiveWriter::write_rows(kernels::CopyJob rows, kernels::Backend* device) {
  constexpr std::size_t kPieceBytes = std::size_t{8} << 20;
  const std::size_t count = rows.row_bytes == 0 ? 0 : rows.rows;
  const auto* const first_row = static_cast<const char*>(rows.from);
  std::string piece;
  for (std::size_t done = 0; done < count; done += rows.rows) {
    rows.rows = std::min(count - done, kernels::ceil_div(kPieceBytes, rows.row_bytes));
    piece.resize(rows.rows * rows.row_bytes);
    rows.to = piece.data();
    rows.from = first_row + done * rows.from_pitch;
    device != nullptr ? device->copy(rows) : kernels::copy_on_host(rows);
    write(piece);
  }
  pad();
}

bool is_model_file(const std::filesystem::path& path) {
  std::error_code unreachable;  // Opening the file reports that.
  if (!std::filesystem::is_regular_file(path, unreachable)) return false;
  std::string start(kArchiveMagic.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kArchiveMagic;
}

ArchiveReader::ArchiveReader(const std::filesystem::path& path, std::string_view kind)
    : file_(path) {
  const std::string_view bytes = file_.bytes();
  const std::size_t preamble = kArchiveMagic.size() + kWord;
  if (!bytes.starts_with(kArchiveMagic))
    fail("it is not an advgpu model file, as --checkpoint writes");
  if (bytes.size() < preamble + kWord) fail("the model file is cut short");
  if (const std::uint64_t version = first_word(bytes.substr(kArchiveMagic.size()));
      version != kArchiveVersion) {
    fail(fmt::format("the model file has format version {}, and this release reads up to {}",
                     version, kArchiveVersion));
  }
  const std::string_view checked = bytes.substr(0, bytes.size() - kWord);
  if (extend_checksum(0, std::as_bytes(std::span(checked))) !=
      first_word(bytes.substr(checked.size()))) {
    fail("the model file is damaged or cut short: its checksum is wrong");
  }
  const std::string found = from_header([&](const ArchiveHeader& header) {
    read_sections(checked.substr(preamble));
    return header.at("kind").get<std::string>();
  });
  if (!kind.empty() && found != kind)
    fail(fmt::format("it holds a model of kind {}, not {}", excerpt(found), kind));
}

void ArchiveReader::read_sections(std::string_view body) {
  const auto take = [&](std::uint64_t rows, std::uint64_t columns, std::uint64_t width) {
    if (rows != 0 && columns > body.size() / width / rows)
      fail("a section runs past the file's end");
    const std::string_view taken = body.substr(0, rows * columns * width);
    body.remove_prefix(std::min(body.size(), kernels::round_up(taken.size(), kWord)));
    return taken;
  };
  const auto take_json = [&] {
    return ArchiveHeader::parse(take(1, first_word(take(1, 1, kWord)), 1));
  };
  header_ = take_json();
  while (!body.empty()) {
    const ArchiveHeader about = take_json();
    Array array{about.at("type"), about.at("rows"), about.at("columns"), nullptr};
    array.data = take(array.rows, array.columns, element_bytes(array.type)).data();
    arrays_[about.at("name")] = array;
  }
}

const ArchiveReader::Array& ArchiveReader::find(const std::string& name,
                                                std::string_view type) const {
  const auto found = arrays_.find(name);
  if (found == arrays_.end() || found->second.type != type) {
    fail(fmt::format("it has no array {} of {}", name, type));
  }
  return found->second;
}

Names ArchiveReader::names() const {
  const MatrixView<const char> text = array<char>("name_text");
  const MatrixView<const std::uint64_t> ends = array<std::uint64_t>("name_ends");
  Names names;
  std::uint64_t begin = 0;
  for (const std::uint64_t end : std::span(ends.data, ends.rows * ends.columns)) {
    if (end < begin || end > text.rows * text.columns) fail("its names are not valid");
    names.push_back({text.data + begin, end - begin});
    begin = end;
  }
  return names;
}

}  // namespace advgpu
