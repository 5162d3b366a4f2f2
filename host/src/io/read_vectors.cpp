#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>
#include <utility>

#include "advgpu/vector_files.hpp"
#include "host/src/checks.hpp"
#include "host/src/graph/huge_pages.hpp"
#include "host/src/io/commit_lock.hpp"
#include "host/src/io/table.hpp"
#include "host/src/io/vector_formats.hpp"
#include "host/src/io/zip.hpp"
#include "host/src/system/host_memory.hpp"
#include "host/src/system/threads.hpp"

namespace advgpu {
namespace {

/// The vectors in one run of a text file.
struct VectorRun {
  Names names;
  std::vector<float> values;

  void add(std::string_view name, const FloatReader& floats, const Row& row, const auto& columns) {
    names.push_back(name);
    for (const std::size_t column : columns) {
      values.push_back(floats.read(row, row[column], "value"));
    }
  }
};

/// The shortcut for lines that hold just a bare name, other than `header_start`, and `dim` finite
/// values. It stops at any other line, for the general reader, and returns its start.
const char* add_plain_vectors(VectorRun& run, const char* at, const char* end, char separator,
                              std::size_t dim, std::string_view header_start) {
  // Quotes, comment marks and padding all come before '&'.
  const auto bare = [&](char letter) {
    return static_cast<unsigned char>(letter) >= '&' && letter != separator;
  };
  for (; at < end; ++at) {
    if (is_line_end(*at)) continue;
    const char* next = std::find_if_not(at, end, bare);
    const std::string_view name(at, next);
    if (name.empty() || name == header_start) break;
    const std::size_t before = run.values.size();
    for (float value = 0; run.values.size() - before < dim && *next == separator;) {
      const auto [after, error] = fast_float::from_chars(next + 1, end, value);
      if (error != std::errc() || !std::isfinite(value)) break;
      run.values.push_back(value);
      next = after;
    }
    if (separator == ' ' && *next == ' ') ++next;
    if (run.values.size() - before != dim || !is_line_end(*next)) {
      run.values.resize(before);
      break;
    }
    run.names.push_back(name);
    at = next;
  }
  return at;
}

/// Joins the runs of `read(make)`, where `make` is as in read_rows. Throws OutOfMemory beforehand
/// if the file's vectors would not fit.
NamedVectors collect_vectors(const InputFile& file, std::size_t dim, const auto& read) {
  // A value takes at least two bytes, whatever `dim` the file declares.
  const std::uint64_t size = file.size_from(file.bytes().begin());
  const std::uint64_t values = std::min(file.estimate_lines(), size / 2 / dim) * dim;
  // The runs, and the matrix that they are joined in.
  require_host_memory(2 * values * sizeof(float), "reading the vectors");
  std::vector<VectorRun> runs = read([&](std::size_t bytes) {
    constexpr double kSlack = 1.1;
    const double share = static_cast<double>(bytes) / static_cast<double>(size + 1);
    VectorRun run;
    reserve_huge(run.values,
                 static_cast<std::size_t>(kSlack * share * static_cast<double>(values)));
    return run;
  });
  NamedVectors all;
  for (const VectorRun& run : runs) {
    for (std::size_t row = 0; row < run.names.size(); ++row) all.names.push_back(run.names[row]);
  }
  all.vectors = Matrix<float>(all.names.size(), dim);
  auto out = all.vectors.values().begin();
  for (VectorRun& run : runs) out = std::ranges::copy(std::exchange(run.values, {}), out).out;
  return all;
}

struct Word2vecHeader {
  std::uint64_t rows;
  std::uint64_t dim;
  const char* start;
  const char* body;

  void check_rows(const InputFile& file, std::uint64_t found) const {
    if (found == rows) return;
    file.fail(start, fmt::format("it declares {} vectors, but the file has {}", rows, found));
  }
};

constexpr Dialect kWord2vecDialect{.comments = false, .quotes = false};

std::optional<Word2vecHeader> read_word2vec_header(const InputFile& file) {
  RowReader reader(kWord2vecDialect, file.bytes());
  Row row;
  reader.next(row);
  const auto rows = parse_count(row[0]);
  const auto dim = parse_count(row[1]);
  if (row.filled != 2 || !rows || !dim || *dim == 0) return std::nullopt;
  return Word2vecHeader{*rows, *dim, row.start, reader.position()};
}

NamedVectors read_word2vec_text(const InputFile& file, const Word2vecHeader& header,
                                const TableOptions& options) {
  const FloatReader floats(file, options.decimal);
  const auto visit = [&](VectorRun& run, const Row& row) {
    // Other programs write a name with its spaces.
    const std::size_t words = row.filled - std::min<std::uint64_t>(row.filled, header.dim);
    if (words == 0 || (words > 1 && is_number(row[words - 1]))) {
      file.fail(row.start, fmt::format("{} values where the first line declares {}", row.filled - 1,
                                       header.dim));
    }
    run.add({row[0].begin(), row[words - 1].end()}, floats, row,
            std::views::iota(words, row.filled));
  };
  const auto shortcut = [&](VectorRun& run, const char* at, const char* end) {
    return floats.trusts_points() ? add_plain_vectors(run, at, end, ' ', header.dim, {}) : at;
  };
  NamedVectors all = collect_vectors(file, header.dim, [&](const auto& make) {
    return read_rows(file, kWord2vecDialect, header.body, resolve_threads(0), make, visit,
                     shortcut);
  });
  header.check_rows(file, all.names.size());
  return all;
}

NamedVectors read_word2vec_binary(const InputFile& file) {
  const auto header = read_word2vec_header(file);
  if (!header) file.fail("word2vec's first line, with the count and the dimension, is missing");
  std::string_view left = rest_of(file, header->body);
  if (header->rows > left.size() / sizeof(float) / header->dim) {
    file.fail(
        fmt::format("it is too short for {} vectors of {} values", header->rows, header->dim));
  }
  require_host_memory(header->rows * header->dim * sizeof(float), "the table of vectors");
  NamedVectors all{{}, Matrix<float>(header->rows, header->dim)};
  for (std::size_t row = 0; row < header->rows; ++row) {
    if (left.starts_with('\n')) left.remove_prefix(1);
    const std::size_t space = left.find(' ');
    const std::span<float> values = all.vectors.row(row);
    if (space == left.npos || left.size() - space <= values.size_bytes()) break;
    all.names.push_back(left.substr(0, space));
    std::memcpy(values.data(), left.data() + space + 1, values.size_bytes());
    left.remove_prefix(space + 1 + values.size_bytes());
  }
  header->check_rows(file, all.names.size());
  if (!left.empty() && left != "\n") {
    file.fail("bytes follow the last vector; is it word2vec binary?");
  }
  return all;
}

HeaderSign vector_header_sign(const Row& /*row*/, ColumnKeys keys) {
  if (keys.size() < 2) return HeaderSign::none;
  const bool numbered =
      keys[1] == "0" && keys.size() > 2 && keys.back() == std::to_string(keys.size() - 2);
  const bool worded = !is_number(keys.back()) && !is_digit(keys.back()[0]);
  return is_node_key(keys[0]) && (numbered || worded) ? HeaderSign::strong : HeaderSign::none;
}

/// Finds the column of names, and leaves those of values in `columns`.
std::size_t take_name_column(const Table& table, std::vector<std::size_t>& columns) {
  const auto& keys = table.keys();
  const auto named = [&](std::size_t column) { return is_node_key(table.key(column)); };
  auto found = std::ranges::find_if(columns, named);
  if (found == columns.end() && !keys.empty() && table.numeric(columns[0])) {
    found = std::ranges::find_if(columns, [&](std::size_t at) { return table.worded(at); });
  }
  const std::size_t name = found == columns.end() ? columns[0] : *found;
  if (!named(name) && table.numeric(name) && !table.has_whole_ids({name})) {
    table.fail("the first column holds values; put each node's name before them");
  }
  std::erase_if(columns, [&](std::size_t column) {
    return column == name ||
           (!keys.empty() && (keys[column].empty() ||
                              (table.worded(column) && !is_missing(table.sample()[0][column]))));
  });
  return name;
}

NamedVectors read_vector_table(const InputFile& file, const TableOptions& options) {
  const Table table(file, options, vector_header_sign);
  std::vector<std::size_t> columns = table.used_columns();
  if (table.sample().empty() || columns.empty()) file.fail("there are no vectors");
  const std::size_t name = take_name_column(table, columns);
  if (columns.empty()) table.fail("too few fields: a vector needs a name and a value");
  const FloatReader floats = table.floats(columns);
  // In a table as advgpu writes it, any name is a node as it stands. Others may hold ids as floats.
  const bool ours = table.key(0) == "node" && table.key(1) == "d0";
  const bool whole = !ours && table.has_whole_ids({name}) && !table.all_in(name, is_integer);
  const auto visit = [&](VectorRun& run, const Row& row) {
    table.check_width(row);
    if (row.fields[name].blank()) file.fail(row.start, "the name is missing");
    std::string digits;
    run.add(whole ? id_text(file, row, name, digits) : row[name], floats, row, columns);
  };
  const bool plain = !table.dialect().doubled && name == 0 && columns.size() + 1 == table.width() &&
                     !whole && floats.trusts_points();
  const auto shortcut = [&](VectorRun& run, const char* at, const char* end) {
    return plain ? add_plain_vectors(run, at, end, table.separator(), columns.size(),
                                     table.header_row()[0])
                 : at;
  };
  NamedVectors all = collect_vectors(file, columns.size(), [&](const auto& make) {
    return table.read(resolve_threads(0), make, visit, shortcut);
  });
  if (!ours) refuse_totals(table, all.names);
  return all;
}

NamedVectors from_array(const InputFile& file, const NpyArray& array, Names names) {
  if (array.shape().size() != 2 || array.shape()[0] != names.size()) {
    file.fail(fmt::format("the array's shape is ({}), but there are {} names",
                          fmt::join(array.shape(), ", "), names.size()));
  }
  require_host_memory(array.size() * sizeof(float), "the table of vectors");
  NamedVectors all{std::move(names), Matrix<float>(array.shape()[0], array.shape()[1])};
  array.copy_to(all.vectors.values());
  return all;
}

NamedVectors read_npy_vectors(const InputFile& file, const std::filesystem::path& path) {
  const NpyArray array(file);
  if (std::error_code error; !exists(names_path(path), error)) {
    file.fail(
        fmt::format("its nodes' names belong in '{}', one a line", names_path(path).string()));
  }
  InputFile lines(names_path(path));
  lines.expect_text();
  Names names;
  for (std::string_view left = lines.bytes(); !left.empty();) {
    const std::string_view line = left.substr(0, left.find_first_of("\r\n"));
    if (!line.empty()) names.push_back(line);
    left = rest_of(lines, line.data() + line.size() + 1);
  }
  return from_array(file, array, std::move(names));
}

NamedVectors read_any_vectors(InputFile& file, const std::filesystem::path& path,
                              const TableOptions& options) {
  if (is_zip(file.bytes())) {
    const NpzReader archive(file);
    Names names = archive.read("IDs").texts();
    return from_array(file, archive.read("data"), std::move(names));
  }
  if (is_npy(file.bytes())) return read_npy_vectors(file, path);
  if (file.ending() == ".bin") {
    if (file.partial()) throw NeedsWholeFile();
    return read_word2vec_binary(file);
  }
  file.expect_text();
  const auto header = read_word2vec_header(file);
  if (header && options.header != false) return read_word2vec_text(file, *header, options);
  return read_vector_table(file, options);
}

NamedVectors checked_vectors(InputFile& file, NamedVectors all) {
  file.release();
  if (all.vectors.values().empty()) file.fail("there are no vectors");
  NameIndex seen;
  for (std::size_t row = 0; row < all.names.size(); ++row) {
    const std::string_view name = all.names[row];
    if (seen.insert(name) != row) file.fail(fmt::format("{} has two vectors", excerpt(name)));
    if (!all_finite(all.vectors.row(row))) {
      file.fail(fmt::format("the vector of {} is not finite", excerpt(name)));
    }
  }
  return all;
}

}  // namespace

NamedVectors read_vectors(const std::filesystem::path& path, const TableOptions& options) {
  const auto read = [&](InputFile& file) {
    return checked_vectors(file, read_any_vectors(file, path, options));
  };
  NamedVectors all;
  read_with_its_names(path, [&] { all = InputFile::stream(path, read); });
  return all;
}

}  // namespace advgpu
