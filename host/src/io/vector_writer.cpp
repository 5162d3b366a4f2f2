#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "advgpu/errors.hpp"
#include "advgpu/table_cells.hpp"
#include "advgpu/vector_files.hpp"
#include "host/src/checks.hpp"
#include "host/src/io/npy.hpp"
#include "host/src/io/vector_formats.hpp"
#include "host/src/io/write_rows.hpp"
#include "host/src/io/zip.hpp"
#include "host/src/system/threads.hpp"
#include "host/src/utf8.hpp"

namespace advgpu {
namespace {

constexpr std::pair<std::string_view, VectorFormat> kVectorEndings[] = {
    {".txt", VectorFormat::word2vec_text},
    {".emb", VectorFormat::word2vec_text},
    {".bin", VectorFormat::word2vec_binary},
    {".tsv", VectorFormat::tsv},
    {".csv", VectorFormat::csv},
    {".npy", VectorFormat::npy},
    {".npz", VectorFormat::npz}};

VectorFormat vector_format(const OutputFile& file) {
  const std::string ending = lower_case(file.path().extension().string());
  for (const auto& [known, format] : kVectorEndings) {
    if (ending == known) return format;
  }
  if (file.is_stream()) return VectorFormat::word2vec_text;
  throw OptionError(
      fmt::format("cannot tell the format of '{}': end it in .txt, .emb, .bin, .tsv, "
                  ".csv, .npy or .npz",
                  file.path().string()));
}

void check_vector_names(const OutputFile& file, const Names& names, VectorFormat format) {
  const auto first_misfit = [&](VectorFormat tried) {
    std::size_t node = 0;
    while (node < names.size() && name_obstacle(names[node], tried) == nullptr) ++node;
    return node;
  };
  const std::size_t misfit = first_misfit(format);
  if (misfit == names.size()) return;
  std::vector<std::string_view> able;
  for (const auto& [ending, other] : kVectorEndings) {
    if (first_misfit(other) == names.size()) able.push_back(ending);
  }
  throw InputError(fmt::format("'{}' cannot hold the name {}, which {}; {}", file.path().string(),
                               excerpt(names[misfit]), name_obstacle(names[misfit], format),
                               able.empty()
                                   ? "rename the node"
                                   : fmt::format("end it in {} instead", fmt::join(able, " or "))));
}

std::string_view bytes_of(std::span<const float> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// Each float in the fewest digits that read back as the same float.
void append_floats(std::string& text, std::span<const float> values, char separator) {
  constexpr std::size_t kMostBytes = 20;  // A separator, a sign and 1000000000000000.
  const std::size_t size = text.size();
  text.resize(size + values.size() * kMostBytes + 1);
  char* out = text.data() + size;
  for (const float value : values) {
    *out++ = separator;
    out = fmt::format_to(out, FMT_COMPILE("{}"), value);
  }
  *out++ = '\n';
  text.resize(out - text.data());
}

std::vector<std::string_view> array_pieces(const std::string& header,
                                           MatrixView<const float> vectors) {
  std::vector<std::string_view> pieces{header};
  if (vectors.stride == vectors.columns) {
    pieces.push_back(bytes_of({vectors.data, vectors.rows * vectors.columns}));
  } else {
    for (std::size_t row = 0; row < vectors.rows; ++row) {
      pieces.push_back(bytes_of(vectors.row(row)));
    }
  }
  return pieces;
}

std::string names_array(const Names& names) {
  const auto points = [&](std::size_t node) { return decode_utf8(names[node]).value_or(U""); };
  std::size_t width = 1;
  for (std::size_t node = 0; node < names.size(); ++node) {
    width = std::max(width, points(node).size());
  }
  std::string array = npy_header(fmt::format("<U{}", width), fmt::format("({},)", names.size()));
  for (std::size_t node = 0; node < names.size(); ++node) {
    std::u32string padded = points(node);
    padded.resize(width);
    array.append(reinterpret_cast<const char*>(padded.data()), width * sizeof(char32_t));
  }
  return array;
}

void check_vectors(MatrixView<const float> vectors, const Names& names) {
  if (vectors.memory != Memory::host) {
    throw InputError("copy the vectors to the host to write them");
  }
  if (vectors.rows != names.size() || vectors.columns == 0) {
    throw InputError(fmt::format("cannot write {} by {} vectors for {} names", vectors.rows,
                                 vectors.columns, names.size()));
  }
  for (std::size_t row = 0; row < vectors.rows; ++row) {
    if (!all_finite(vectors.row(row))) {
      throw InputError(fmt::format("the vector of {} is not finite", excerpt(names[row])));
    }
  }
}

}  // namespace

const char* name_obstacle(std::string_view name, VectorFormat format) {
  const auto holds = [&](std::string_view letters) {
    return name.find_first_of(letters) != name.npos;
  };
  if (name.find('\0') != name.npos) return "holds a zero byte";
  if (format == VectorFormat::tsv || format == VectorFormat::csv) return nullptr;
  const bool ascii = std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; });
  if (!ascii && !decode_utf8(name)) return "is not UTF-8";
  if (format == VectorFormat::npz) return nullptr;
  if (name.empty()) return "is empty";
  if (name.starts_with("\xEF\xBB\xBF")) return "starts with a byte-order mark";
  if (holds("\r\n")) return "holds a line break";
  return format != VectorFormat::npy && holds(" \t\v\f") ? "holds a space" : nullptr;
}

std::vector<std::filesystem::path> names_files(const std::filesystem::path& array) {
  const std::filesystem::path beside_path = names_path(array);
  const std::filesystem::path beside_target = names_path(end_of_links(array));
  std::error_code absent;
  if (!exists(beside_target, absent) || equivalent(beside_path, beside_target, absent)) {
    return {beside_path};
  }
  return {beside_path, beside_target};
}

VectorWriter::VectorWriter(const std::filesystem::path& path, Names names)
    : format_(vector_format(files_.emplace_back(path))), names_(std::move(names)) {
  check_vector_names(files_.front(), names_, format_);
  if (format_ != VectorFormat::npy) return;
  for (const std::filesystem::path& names_file : names_files(path)) files_.emplace_back(names_file);
}

void VectorWriter::write(MatrixView<const float> vectors, unsigned threads) {
  check_vectors(vectors, names_);
  OutputFile& file = files_.front();
  const auto each_row = [&](const auto& append) {
    write_rows(file, vectors.rows, 12 * vectors.columns, resolve_threads(threads), append);
  };
  const std::string array_header =
      npy_header("<f4", fmt::format("({}, {})", vectors.rows, vectors.columns));
  switch (format_) {
    case VectorFormat::word2vec_text:
    case VectorFormat::word2vec_binary:
      file.write(fmt::format("{} {}\n", vectors.rows, vectors.columns));
      each_row([&](std::string& text, std::size_t row) {
        text += names_[row];
        if (format_ == VectorFormat::word2vec_text) {
          return append_floats(text, vectors.row(row), ' ');
        }
        text.append(" ").append(bytes_of(vectors.row(row))).append("\n");
      });
      break;
    case VectorFormat::tsv:
    case VectorFormat::csv: {
      const char separator = format_ == VectorFormat::tsv ? '\t' : ',';
      file.write("node");
      for (std::size_t column = 0; column < vectors.columns; ++column) {
        file.write(fmt::format("{}d{}", separator, column));
      }
      file.write("\n");
      each_row([&](std::string& text, std::size_t row) {
        append_cell(text, names_[row], separator);
        append_floats(text, vectors.row(row), separator);
      });
      break;
    }
    case VectorFormat::npy:
      for (const std::string_view piece : array_pieces(array_header, vectors)) file.write(piece);
      break;
    case VectorFormat::npz: {
      const std::string ids = names_array(names_);
      write_zip(file, std::array{ZipMember{"IDs.npy", {ids}},
                                 ZipMember{"data.npy", array_pieces(array_header, vectors)}});
      break;
    }
  }
  if (files_.size() == 1) return file.commit();
  for (OutputFile& names_file : std::span(files_).subspan(1)) {
    for (std::size_t row = 0; row < names_.size(); ++row) {
      names_file.write(names_[row]);
      names_file.write("\n");
    }
  }
  OutputFile::commit_together(files_);
}

}  // namespace advgpu
