// Splits text into rows and fields. Every text reader stands on this.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/io/input_file.hpp"

namespace advgpu {

struct Dialect {
  char separator = ' ';  ///< A space stands for any run of spaces and tabs.
  bool comments = true;  ///< Whether # and % mark a row, and a lone # ends one that has spaces.
  bool quotes = true;    ///< As in RFC 4180.
  bool doubled = false;  ///< Whether it takes two of the separator, as in "1::2".
};

struct Field {
  std::string_view text;  ///< Without quotes, or the blanks around it.
  bool quoted = false;

  bool blank() const { return text.empty() && !quoted; }
  bool operator==(const Field&) const = default;
};

struct Row {
  const char* start = nullptr;
  std::vector<Field> fields;
  std::size_t filled = 0;  ///< The fields up to the last that is not blank.
  bool marked = false;     ///< It starts with a comment mark.
  bool open_quote = false;
  std::forward_list<std::string> unescaped;  ///< Backs the fields that had doubled quotes.

  std::string_view operator[](std::size_t column) const {
    return column < fields.size() ? fields[column].text : std::string_view();
  }
  /// Whether `test` holds for the text of every field that counts as filled.
  bool all(const auto& test) const {
    return std::ranges::all_of(std::span(fields).first(filled), test, &Field::text);
  }
};

class RowReader {
 public:
  /// Reads the rows that start in `text`, a part of an InputFile that ends where a line does.
  /// A quoted field may run on to `file_end`.
  RowReader(Dialect dialect, std::string_view text, const char* file_end);
  RowReader(Dialect dialect, std::string_view text) : RowReader(dialect, text, text.end()) {}

  /// Skips empty rows. Returns false at the end.
  bool next(Row& row);
  const char* position() const { return at_; }
  /// Goes on from the start of a later line.
  void skip_to(const char* line) { at_ = line; }

 private:
  bool is_padding(char letter) const {
    return letter == ' ' || (letter == '\t' && dialect_.separator != '\t');
  }
  bool stops(char letter) const { return stops_[static_cast<unsigned char>(letter)]; }
  const char* skip_padding(const char* at) const {
    while (is_padding(*at)) ++at;
    return at;
  }
  void split_line(Row& row);
  const char* read_quoted(const char* at, Row& row) const;
  const char* read_dictionary(const char* at, Row& row) const;

  Dialect dialect_;
  std::array<bool, 256> stops_{};
  const char* at_;
  const char* end_;
  const char* file_end_;
};

inline bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

inline const char* line_end(const char* at) {
  while (!is_line_end(*at)) ++at;
  return at;
}

/// What is left of a file from `position`, which may be just past its end.
std::string_view rest_of(const InputFile& file, const char* position);

struct NoShortcut {
  const char* operator()(auto& /*state*/, const char* at, const char* /*end*/) const { return at; }
};

/// Reads the rows from `begin` on, in parallel. Each run of lines gets a state from
/// `make(bytes)`, and `visit(state, row)` for each row. Returns the states in the file's order.
/// After each row, `shortcut(state, at, end)` may take lines that it can read faster.
/// A row's text does not outlast the call that it is given to.
template <typename Make, typename Visit, typename Shortcut = NoShortcut>
auto read_rows(const InputFile& file, Dialect dialect, const char* begin, int threads,
               const Make& make, const Visit& visit, const Shortcut& shortcut = {}) {
  struct CutInsideQuotes {};
  const auto read_parts = [&](std::size_t parts) {
    const std::vector<InputFile::Range> ranges = file.cut(begin, parts);
    std::vector<decltype(make(0))> states(ranges.size());
    parallel_tasks(ranges.size(), threads, [&](std::size_t index) {
      InputFile::Range range = ranges[index];
      auto state = make(range.end - range.begin);
      for (std::string buffer; range.begin < range.end;) {
        const std::string_view run = file.next_lines(range, buffer);
        RowReader reader(dialect, run, (file.partial() ? run : file.bytes()).end());
        for (Row row; reader.next(row);) {
          if (row.open_quote && !row.marked) file.fail(row.start, "a quote is never closed");
          visit(state, row);
          reader.skip_to(shortcut(state, reader.position(), run.end()));
        }
        if (reader.position() != run.end() && index + 1 < ranges.size()) throw CutInsideQuotes();
      }
      states[index] = std::move(state);
    });
    return states;
  };
  try {
    return read_parts(threads);
  } catch (const CutInsideQuotes&) {
    return read_parts(1);
  }
}

}  // namespace advgpu
