#include "host/src/io/table.hpp"

#include <fmt/format.h>

#include <map>
#include <ranges>
#include <utility>

#include "advgpu/errors.hpp"
#include "host/src/io/separator.hpp"

namespace advgpu {
namespace {

constexpr std::size_t kMaxTitleRows = 20;

std::vector<std::string> keys_of(const Row& row) {
  std::vector<std::string> keys(row.filled);
  for (std::size_t column = 0; column < row.filled; ++column) {
    keys[column] = column_key(row[column]);
  }
  return keys;
}

/// "node12" and "nodeB" have the stem "node".
std::string_view name_stem(std::string_view name) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const bool lettered =
      digits == name.size() && digits > 1 && name.back() >= 'A' && name.back() <= 'Z';
  return name.substr(0, lettered ? digits - 1 : digits);
}

/// The columns that hold only numbers in the later rows, which are surely data.
std::vector<std::size_t> numeric_columns(std::span<const Row> rows, std::size_t width) {
  const auto late = rows.subspan(rows.size() / 2);
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < width; ++column) {
    const auto number = [&](const Row& row) { return is_number(row[column]); };
    const auto word = [&](const Row& row) { return !row[column].empty() && !number(row); };
    if (std::ranges::any_of(late, number) && std::ranges::none_of(late, word)) {
      columns.push_back(column);
    }
  }
  return columns;
}

/// Whether the fields from `first` on are 0, 1, 2 and so on, as pandas names columns.
bool is_numbered(const Row& row, std::size_t first) {
  for (std::size_t column = first; column < row.filled; ++column) {
    if (parse_count(row[column]) != column - first) return false;
  }
  return row.filled > first;
}

}  // namespace

Table::Table(const InputFile& file, const TableOptions& options, const HeaderTest& test)
    : file_(&file), decimal_(options.decimal), body_(file.bytes().data()) {
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    throw OptionError("the decimal mark must be a point or a comma");
  }
  const bool comments = options.comments.value_or(true);
  dialect_ =
      options.separator ? Dialect{*options.separator, comments} : find_dialect(file, comments);
  sample_ = first_rows(file, dialect_, kSampleRows);
  const bool hashtags = std::ranges::any_of(sample_, [](const Row& row) {
    return row[1].size() > 1 && !row.fields[1].quoted && (row[1][0] == '#' || row[1][0] == '%');
  });
  if (!options.comments) marks_ = hashtags ? Marks::names : Marks::doubtful;
  if (marks_ != Marks::names) std::erase_if(sample_, std::mem_fn(&Row::marked));
  measure();
  if (marks_ == Marks::names) {
    std::erase_if(sample_, [&](const Row& row) { return row.marked && is_comment(row); });
  }
  if (options.header != false && !sample_.empty()) find_header(options.header == true, test);
  std::erase_if(sample_, [&](const Row& row) { return repeats_header(row); });
  if (marks_ == Marks::doubtful && !sample_.empty() && numeric(0)) {
    marks_ = Marks::comments;
  }
}

/// Takes the width from the commonest count of fields, less the columns that stay empty.
void Table::measure() {
  std::map<std::size_t, std::size_t> votes;
  for (const Row& row : sample_) votes[row.fields.size()] += row.filled > 1 ? 1 : 0;
  const auto typical = std::ranges::max_element(
      sample_, {}, [&](const Row& row) { return votes[row.fields.size()]; });
  width_ = 0;
  for (const Row& row : sample_) {
    if (row.fields.size() == typical->fields.size()) width_ = std::max(width_, row.filled);
  }
}

bool Table::recurs(std::size_t index) const {
  const Row& row = sample_[index];
  return std::ranges::any_of(row.fields | std::views::take(3), [&](const Field& word) {
    const std::string_view stem = name_stem(word.text);
    if (stem.empty() || is_number(word.text)) return false;
    return std::ranges::any_of(sample().subspan(index + 1), [&](const Row& later) {
      return later.fields != row.fields &&
             std::ranges::any_of(later.fields | std::views::take(3),
                                 [&](const Field& field) { return name_stem(field.text) == stem; });
    });
  });
}

/// pandas and R write no name for their index, and pandas numbers the columns that have none.
bool Table::heads_an_index(std::size_t index) const {
  const Row& row = sample_[index];
  const auto below = sample().subspan(index + 1);
  if (below.empty() || below[0][0].empty()) return false;
  const std::size_t corner = row[0].empty() ? 1 : 0;
  if (row.filled + 1 == width_ + corner && below.size() > 1 && row[corner] == below[0][0] &&
      row[corner + 1] == below[1][0] && (corner == 1 || width_ > 3)) {
    return true;  // A matrix has its names on both sides.
  }
  if (corner == 1) {
    return is_numbered(row, 1) || (row.all(std::not_fn(is_number)) && !recurs(index));
  }
  if (row.filled + 1 == width_ && row.filled > 1) {
    const bool quoted =
        std::ranges::all_of(row.fields, &Field::quoted) && below[0].fields[0].quoted;
    const bool keyed =
        below.size() > 2 && values(0).size() == sample_.size() && is_integer(below[0][0]);
    return (quoted || keyed) && row.all(std::not_fn(is_number)) && !recurs(index);
  }
  // pandas writes a whole float as 2.0, so a bare 2 above such floats is a column's name. Up to
  // three columns may be an edge, which needs that proof.
  const auto last = [&](const Row& later) { return later[row.filled - 1]; };
  const auto whole = [](std::string_view text) { return text.ends_with(".0"); };
  return row.filled > 1 && is_numbered(row, 0) &&
         (std::ranges::none_of(below, [](const Row& later) { return is_number(later[0]); }) ||
          (below.size() >= 8 && std::ranges::none_of(below, is_integer, last) &&
           (row.filled > 3 || std::ranges::any_of(below, whole, last))));
}

/// The header is the first row with known names, or else the last row of words above numbers.
void Table::find_header(bool said, const HeaderTest& test) {
  const std::vector<std::size_t> numeric = numeric_columns(sample_, width_);
  std::size_t wordy = 0;
  bool only_titles = true;
  for (std::size_t index = 0; index < std::min(kMaxTitleRows, sample_.size()); ++index) {
    const Row& row = sample_[index];
    const HeaderSign sign = test(row, keys_of(row));
    if (sign == HeaderSign::data && !said) break;
    const bool full = row.filled == width_;
    const bool apart = index + 1 < sample_.size() && !recurs(index);
    const bool sure = sign == HeaderSign::strong;
    if (only_titles ? sure || (sign == HeaderSign::weak && apart) || heads_an_index(index) ||
                          (said && (full || row.all(is_integer)))
                    : sure && apart && full) {
      return take_header(index);
    }
    const auto has_value = [&](std::size_t at) {
      return is_number(row[at]) || (!row[at].empty() && is_missing(row[at]));
    };
    if (wordy == index && apart &&
        (full ? std::ranges::none_of(numeric, has_value) : !is_number(row[0]))) {
      ++wordy;
    }
    if (row.filled > 1 && row.filled <= width_ && (is_number(row[0]) || (full && !apart))) break;
    only_titles = only_titles && !full;
  }
  if (find_marked_header(test) || numeric.empty() || wordy == 0) return;
  if (sample_[wordy - 1].filled == width_) {
    header_inferred_ = true;
    take_header(wordy - 1);
  } else if (numeric[0] == 0) {
    title_rows_ = wordy;
    drop_rows(wordy);
  }
}

/// Looks among the comments above the data for the last that names the columns.
bool Table::find_marked_header(const HeaderTest& test) {
  RowReader comments(dialect_, {body_, sample_[0].start}, file_->bytes().end());
  for (Row comment; comments.next(comment);) {
    const char* const end = line_end(comment.start);
    const char* const words = std::find_if(comment.start, end, [](char letter) {
      return letter != '#' && letter != '%' && letter != ' ';
    });
    for (const char separator : {dialect_.separator, ' ', ','}) {
      Row row;
      RowReader({separator, false}, {words, end}).next(row);
      if (row.filled != width_ || test(row, keys_of(row)) < HeaderSign::weak) continue;
      set_names(row);
      header_start_ = comment.start;
      header_.fields = comment.fields;
      header_.unescaped = std::move(comment.unescaped);
      break;
    }
  }
  if (header_start_ != nullptr) body_ = line_end(header_start_);
  return header_start_ != nullptr;
}

void Table::take_header(std::size_t index) {
  header_ = std::move(sample_[index]);
  header_start_ = header_.start;
  title_rows_ = index;
  drop_rows(index + 1);
  // The first row of the sample may lie below marked rows that are still to be judged.
  RowReader reader(dialect_, rest_of(*file_, header_start_));
  Row skipped;
  reader.next(skipped);
  body_ = reader.position();
  // A line of counts names no columns.
  if (header_.filled != width_ && header_.all(is_integer) && !is_numbered(header_, 0)) return;
  set_names(header_);
  // R's write.table, and pandas with spaces, write no name at all above the index.
  const bool unnamed_index =
      width_ == names_.size() + 1 && !ragged() &&
      (sample_[0].fields[0].quoted || sample_[0][0] == names_[0] ||
       (separator() != ',' && counts_rows(0) && (*header_start_ == ' ' || separator() == '\t')));
  if (unnamed_index) {
    names_.emplace(names_.begin());
    keys_.emplace(keys_.begin());
  }
  width_ = names_.size();
}

void Table::set_names(const Row& row) {
  keys_ = keys_of(row);
  names_.clear();
  for (std::size_t column = 0; column < row.filled; ++column) names_.emplace_back(row[column]);
}

void Table::drop_rows(std::size_t count) {
  sample_.erase(sample_.begin(), sample_.begin() + static_cast<std::ptrdiff_t>(count));
  if (!sample_.empty()) body_ = sample_[0].start;
  measure();
}

bool Table::is_comment(const Row& row) const {
  if (is_missing(row[0])) return false;
  // networkx starts with its command line, and then the time.
  if (std::string_view(line_end(row.start), 8).find("\n# GMT ") != std::string_view::npos)
    return true;
  if (marks_ == Marks::comments || !could_be_name(row) || row.filled < 2) return true;
  if (width_ > 0 && misfits(row)) return true;
  if (marks_ == Marks::names) return false;
  if (repeats_header(row)) return true;
  file_->fail(row.start,
              fmt::format("{} may be a name or start a comment; choose {} or {}", excerpt(row[0]),
                          mention("comments", "false"), mention("comments", "true")));
}

bool Table::starts_as_pandas_does() const {
  return separator() != ' ' && sample_.size() > 2 && sample_[0].start == file_->bytes().data() &&
         is_numbered(sample_[0], 0);
}

bool Table::ragged() const {
  return std::ranges::any_of(sample_, [&](const Row& row) { return misfits(row); });
}

std::vector<std::size_t> Table::used_columns() const {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < width_; ++column) {
    if (!key(column).empty() || !all_in(column, std::mem_fn(&std::string_view::empty)))
      columns.push_back(column);
  }
  return columns;
}

std::size_t Table::column(const std::string& wanted, std::string_view option) const {
  // A number is a position even where pandas has named the columns 0, 1, 2.
  const std::uint64_t number = parse_count(wanted).value_or(0);
  if (number >= 1 && number <= width_) return number - 1;
  if (const auto found = std::ranges::find(names_, wanted); found != names_.end()) {
    return found - names_.begin();
  }
  if (const auto found = std::ranges::find(keys_, column_key(wanted)); found != keys_.end()) {
    return found - keys_.begin();
  }
  std::string present = ":";
  for (const std::string& name : names_ | std::views::take(20)) {
    present.append(" ").append(excerpt(name));
  }
  file_->fail(fmt::format("{} {} matches none of the {} columns{}", mention(option),
                          excerpt(wanted), width_,
                          names_.empty() ? ", which have no header" : present));
}

std::string Table::describe(std::size_t column) const {
  const bool named = column < names_.size() && !names_[column].empty();
  return named ? fmt::format("column {} {}", column + 1, excerpt(names_[column]))
               : fmt::format("column {}", column + 1);
}

bool Table::counts_rows(std::size_t column) const {
  std::uint64_t next = !sample_.empty() && sample_[0][column] == "1" ? 1 : 0;
  return all_in(column, [&](std::string_view text) { return parse_count(text) == next++; });
}

void Table::each_row(const std::function<void(const Row&)>& visit) const {
  read(1, [](std::size_t) { return 0; }, [&](int, const Row& row) { visit(row); });
}

std::uint64_t Table::count_rows() const {
  std::uint64_t count = 0;
  each_row([&](const Row&) { ++count; });
  return count;
}

std::set<std::string_view> Table::values(std::size_t column) const {
  std::set<std::string_view> found;
  for (const Row& row : sample_) found.insert(row[column]);
  return found;
}

bool Table::has_whole_ids(std::initializer_list<std::size_t> columns) const {
  const auto whole = [](auto text) {
    return is_integer(text) || is_whole_float(text) || is_missing(text);
  };
  return std::ranges::all_of(columns, [&](std::size_t column) { return all_in(column, whole); });
}

FloatReader Table::floats(std::span<const std::size_t> columns) const {
  FloatReader reader(*file_, decimal_, separator());
  for (const Row& row : sample_) {
    for (const std::size_t column : columns) reader.learn(row[column]);
  }
  return reader;
}

void Table::refuse_width(const Row& row) const {
  const bool first = !sample_.empty() && row.start == sample_[0].start;
  std::string advice = row.filled > width_ ? "; quote a name that holds the separator" : "";
  if (first && header_start_ == nullptr && row.all(is_integer)) {
    advice = fmt::format(
        "; if this line holds counts, skip it with {}, and add {} if a third column numbers "
        "relations",
        mention("header", "true"), mention("unweighted", "true"));
  } else if (first && header_start_ != nullptr && row.filled == width_ + 1) {
    advice = "; give the header a name for every column, also for the rows' names";
  }
  file_->fail(row.start,
              fmt::format("too {} fields in {}: {} where the table has {}{}",
                          row.filled <= width_ ? "few" : "many",
                          excerpt({row.start, line_end(row.start)}), row.filled, width_, advice));
}

void Table::fail(std::string_view cause) const {
  if (sample_.empty()) file_->fail(cause);
  file_->fail(sample_[0].start, cause);
}

NodeId find_node(const NameIndex& index, const InputFile& file, const Row& row, std::size_t column,
                 std::optional<Side> side) {
  if (const NodeId node = index.find(row[column]); node != kNoNode) return node;
  std::string digits;
  std::string_view name = row[column];
  if (find_node(index, name, side) == kNoNode) name = id_text(file, row, column, digits);
  const NodeId node = find_node(index, name, side);
  if (const NodeId right = find_node(index, name, Side::right);
      !side && right != kNoNode && right != node) {
    file.fail(
        row.start,
        fmt::format("both sides have a node {}; write left: or right: before each name, or head "
                    "the column 'user' for the left side or 'item' for the right",
                    excerpt(name)));
  }
  return node;
}

std::size_t count_nodes(const Table& table, std::size_t column, const NameIndex& nodes) {
  return std::ranges::count_if(table.values(column),
                               [&](auto name) { return find_node(nodes, name) != kNoNode; });
}

bool is_total_name(std::string_view name) {
  return name.ends_with("Total") || is_among(name, "TOTAL Sum All Average Mean");
}

void refuse_totals(const Table& table, const Names& names) {
  if (names.size() < 3 || table.separator() == ' ') return;  // No spreadsheet writes spaces.
  std::size_t numbers = 0;
  while (numbers < names.size() && is_integer(names[numbers])) ++numbers;
  const std::string_view last = names[names.size() - 1];
  if (numbers + 1 != names.size() && !is_total_name(last)) return;
  table.file().fail(
      fmt::format("the last row, {}, may hold totals; remove it, or move it up if it is a node",
                  excerpt(last)));
}

}  // namespace advgpu
