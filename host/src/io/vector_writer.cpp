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
#include "host/src/shard/row_blocks.hpp"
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

/// Returns the rows that each worker has. Throws unless those make a finite vector for each name.
Partition check_vectors(WorkerGroup& group, MatrixView<const float> own, const Names& names) {
  if (own.memory != Memory::host) throw InputError("copy the vectors to the host to write them");
  group.require_same({{"the vectors' columns", std::to_string(own.columns)}});
  std::vector<std::uint32_t> bounds{0};
  std::size_t rows = 0;
  for (const std::string& note : group.meet(std::to_string(own.rows))) {
    bounds.push_back(static_cast<std::uint32_t>(rows += std::stoull(note)));
  }
  if (rows != names.size() || own.columns == 0) {
    throw InputError(
        fmt::format("cannot write {} by {} vectors for {} names", rows, own.columns, names.size()));
  }
  for (std::size_t row = 0; row < own.rows; ++row) {
    if (all_finite(own.row(row))) continue;
    throw InputError(
        fmt::format("the vector of {} is not finite", excerpt(names[bounds[group.index()] + row])));
  }
  return {std::move(bounds), group.index()};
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

VectorWriter::VectorWriter(const std::filesystem::path& path, Names names, Workers* workers)
    : workers_(workers), names_(std::move(names)) {
  as_worker(workers, [&](WorkerGroup& group) {
    if (!group.is_first()) return;
    format_ = vector_format(files_.emplace_back(path));
    check_vector_names(files_.front(), names_, format_);
    if (format_ != VectorFormat::npy) return;
    for (const std::filesystem::path& names_file : names_files(path))
      files_.emplace_back(names_file);
  });
}

void VectorWriter::write(MatrixView<const float> vectors, unsigned threads) {
  as_worker(workers_, [&](WorkerGroup& group) {
    const Partition rows = check_vectors(group, vectors, names_);
    group.meet();  // A worker that has found a fault must say so before any row is asked for.
    lend_rows<float>(group, nullptr, vectors, rows, [&](const RowBlocks<float>& blocks) {
      write_blocks(vectors.columns, blocks, threads);
    });
  });
}

void VectorWriter::write_blocks(std::size_t columns, const RowBlocks<float>& blocks,
                                unsigned threads) {
  OutputFile& file = files_.front();
  const std::size_t rows = names_.size();
  const auto each_row = [&](const auto& append) {
    for_each_block<float>(rows, blocks, [&](std::size_t first, MatrixView<const float> block) {
      write_rows(file, block.rows, 12 * columns, resolve_threads(threads),
                 [&](std::string& text, std::size_t row) {
                   append(text, names_[first + row], block.row(row));
                 });
    });
  };
  const auto list_array = [&](const ZipMember::Take& take) {
    take(npy_header("<f4", fmt::format("({}, {})", rows, columns)));
    for_each_block<float>(rows, blocks, [&](std::size_t /*first*/, MatrixView<const float> block) {
      for_each_run_of_bytes(block, take);
    });
  };
  switch (format_) {
    case VectorFormat::word2vec_text:
    case VectorFormat::word2vec_binary:
      file.write(fmt::format("{} {}\n", rows, columns));
      each_row([&](std::string& text, std::string_view name, std::span<const float> vector) {
        text += name;
        if (format_ == VectorFormat::word2vec_text) {
          return append_floats(text, vector, ' ');
        }
        text.append(" ").append(bytes_of(vector)).append("\n");
      });
      break;
    case VectorFormat::tsv:
    case VectorFormat::csv: {
      const char separator = format_ == VectorFormat::tsv ? '\t' : ',';
      file.write("node");
      for (std::size_t column = 0; column < columns; ++column) {
        file.write(fmt::format("{}d{}", separator, column));
      }
      file.write("\n");
      each_row([&](std::string& text, std::string_view name, std::span<const float> vector) {
        append_cell(text, name, separator);
        append_floats(text, vector, separator);
      });
      break;
    }
    case VectorFormat::npy:
      list_array([&](std::string_view piece) { file.write(piece); });
      break;
    case VectorFormat::npz: {
      const std::string ids = names_array(names_);
      write_zip(file,
                std::array{ZipMember{"IDs.npy", [&](const ZipMember::Take& take) { take(ids); }},
                           ZipMember{"data.npy", list_array}});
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
