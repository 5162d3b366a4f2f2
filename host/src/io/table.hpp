// Works out how a text table is laid out, from its first rows: separator, title, header and width.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "advgpu/read_graph.hpp"
#include "host/src/io/input_file.hpp"
#include "host/src/io/rows.hpp"

namespace advgpu {

/// How much a row's words look like column names. Weak ones could also be nodes.
enum class HeaderSign { none, weak, strong };

/// A column name in lower case, with only its letters and digits.
std::string column_key(std::string_view name);

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Whether this key names a column of nodes.
bool is_node_key(std::string_view key);

/// Whether a row's keys hold one of the column names that the user gave.
bool mentions_any(std::span<const std::string> keys, std::initializer_list<std::string_view> names);

class Table {
 public:
  static constexpr std::size_t kSampleRows = 1000;
  using HeaderTest = std::function<HeaderSign(std::span<const std::string> keys)>;

  /// Borrows the file, which has passed expect_text().
  Table(const InputFile& file, const TableOptions& options, const HeaderTest& test);

  const InputFile& file() const { return *file_; }
  char separator() const { return dialect_.separator; }
  std::size_t width() const { return width_; }
  /// The first rows of data.
  std::span<const Row> sample() const { return sample_; }
  bool ragged() const;

  /// Null if there is no header.
  const char* header_start() const { return header_start_; }
  const Row& header_row() const { return header_; }
  /// The header's names and keys, one a column, or none.
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::string>& keys() const { return keys_; }
  /// Whether the header shows only in having words above numbers.
  bool header_inferred() const { return header_inferred_; }

  /// The columns that hold something in the sample or the header.
  std::vector<std::size_t> used_columns() const;
  /// Finds a column by name, or by number from 1. `option` is for the message.
  std::size_t column(const std::string& wanted, std::string_view option) const;
  std::string describe(std::size_t column) const;

  /// Whether `test` holds for this column in every row of the sample that has it.
  template <typename Test>
  bool all_in(std::size_t column, const Test& test) const {
    return std::ranges::all_of(
        sample_, [&](const Row& row) { return column >= row.filled || test(row[column]); });
  }
  /// Whether the column numbers the rows, from 0 or 1.
  bool counts_rows(std::size_t column) const;

  /// Refuses a row that is shorter or longer than the table is wide.
  void check_width(const Row& row) const {
    if (row.fields.size() < width_ || row.filled > width_) refuse_width(row);
  }
  /// Throws an InputError at the first row of data.
  [[noreturn]] void fail(std::string_view cause) const;

  /// As read_rows, over the rows of data.
  template <typename Make, typename Visit, typename Shortcut = NoShortcut>
  auto read(int threads, const Make& make, const Visit& visit,
            const Shortcut& shortcut = {}) const {
    return read_rows(
        *file_, dialect_, body_, threads, make,
        [&](auto& state, const Row& row) {
          if (!(row.marked && is_comment(row)) && !repeats_header(row)) visit(state, row);
        },
        shortcut);
  }

 private:
  void measure(std::span<const Row> rows);
  void find_header(const TableOptions& options, const HeaderTest& test);
  bool find_marked_header(const HeaderTest& test);
  void take_header(std::size_t index);
  void set_names(const Row& row);
  void drop_rows(std::size_t count);
  bool is_comment(const Row& row) const;
  /// Files that were joined end to end repeat their header.
  bool repeats_header(const Row& row) const {
    return header_start_ != nullptr && row.fields == header_.fields;
  }
  [[noreturn]] void refuse_width(const Row& row) const;

  const InputFile* file_;
  Dialect dialect_;
  std::vector<Row> sample_;
  Row header_;
  const char* header_start_ = nullptr;
  const char* body_;
  std::vector<std::string> names_;
  std::vector<std::string> keys_;
  std::size_t width_ = 0;
  bool header_inferred_ = false;
  /// What to make of a row such as "#python alice".
  enum class Marks { comments, names, doubtful } marks_ = Marks::comments;
};

/// Whether the ids in these columns are whole numbers, so that 7.0 and 7 are one id.
bool has_whole_ids(const Table& table, std::initializer_list<std::size_t> columns);

}  // namespace advgpu
