#include "host/src/io/feature_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "advgpu/autoencoder.hpp"
#include "host/src/io/feature_cells.hpp"
#include "host/src/text.hpp"

namespace advgpu {
namespace {

using ColumnList = std::vector<std::size_t>;

/// pandas numbers the columns that have no names.
bool has_heading(const Table& table, std::size_t column) {
  return column < table.names().size() && !table.names()[column].empty() &&
         !is_integer(table.key(column));
}

/// How many cells of a column hold each sort of value.
struct CellTally {
  std::size_t numbers = 0;
  std::size_t dates = 0;
  std::size_t words = 0;
  std::set<std::string, std::less<>> some_numbers;  // Different ones, and dates among them.
  std::set<std::string, std::less<>> some_words;

  /// Keeps up to `most` different values of each sort.
  void add(std::string_view text, std::size_t most) {
    // Amounts count as numbers, so that they are refused rather than lose their order.
    const bool number = is_number(text) || truth_value(text) || is_amount(text);
    const bool word = !number && !days_of(text);
    if (number) {
      ++numbers;
    } else {
      ++(word ? words : dates);
    }
    auto& some = word ? some_words : some_numbers;
    if (some.size() < most && !some.contains(text)) some.emplace(text);
  }

  /// A few words that are repeated among many different numbers stand for gaps, however often.
  bool holds_words() const {
    return words > numbers + dates && some_words.size() >= some_numbers.size();
  }
};

/// Returns a tally for each of the table's columns, which is empty unless it is among `columns`.
std::vector<CellTally> tally_cells(const Table& table, std::span<const std::size_t> columns,
                                   const FeatureOptions& options) {
  std::vector<CellTally> tallies(table.width());
  const auto add = [&](const Row& row, std::span<const std::size_t> some, std::size_t most) {
    for (const std::size_t column : some) {
      if (!is_gap(row[column], options)) tallies[column].add(row[column], most);
    }
  };
  for (const Row& row : table.sample()) add(row, columns, 0);
  // Where the first rows are words or gaps, the later ones may be anything.
  ColumnList doubtful;
  for (const std::size_t column : columns) {
    CellTally& tally = tallies[column];
    if (!has_heading(table, column) || (tally.words == 0 && tally.numbers + tally.dates != 0))
      continue;
    doubtful.push_back(column);
    tally = {};
  }
  constexpr std::size_t kMostValues = 1000;
  if (!doubtful.empty()) table.each_row([&](const Row& row) { add(row, doubtful, kMostValues); });
  return tallies;
}

bool is_declared_category(const Table& table, std::size_t column, const FeatureOptions& options) {
  const auto is_it = [&](const std::string& name) {
    return table.column(name, "categories") == column;
  };
  if (std::ranges::any_of(options.categories, is_it)) return true;
  if (options.encoder == nullptr || !options.encoder->scaling || !has_heading(table, column))
    return false;
  const std::vector<CategoryScale>& known = options.encoder->scaling->categories;
  return std::ranges::find(known, table.names()[column], &CategoryScale::name) != known.end();
}

/// Whether the table and the encoder both have names for their columns of numbers.
bool matches_by_name(const Table& table, std::span<const std::size_t> columns,
                     const Encoder* encoder) {
  return encoder != nullptr &&
         (encoder->feature_names.size() != 0 ||
          (encoder->scaling && encoder->scaling->columns.empty())) &&
         std::ranges::any_of(columns, [&](std::size_t at) { return has_heading(table, at); });
}

/// Returns the columns that have these names, in the names' order.
ColumnList find_trained_columns(const Table& table, const ColumnList& columns, const Names& names) {
  std::multimap<std::string_view, std::size_t> unused;
  for (const std::size_t column : columns) unused.emplace(table.names()[column], column);
  ColumnList found;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const auto [first, end] = unused.equal_range(names[at]);
    if (first == end) {
      table.file().fail(fmt::format(
          "the encoder was trained with the column {} as numbers, which the features lack",
          excerpt(names[at])));
    }
    found.push_back(first->second);
    unused.erase(first);
  }
  return found;
}

/// A class among the features would leak into any score of the vectors.
void drop_class_columns(const Table& table, ColumnList& columns) {
  std::vector<std::string> header;
  header.reserve(columns.size());
  for (const std::size_t column : columns) header.emplace_back(table.key(column));
  for (const std::size_t at : class_columns(header)) columns[at] = table.width();
  std::erase(columns, table.width());
}

}  // namespace

bool is_declared_feature(const Table& table, std::size_t column, const FeatureOptions& options) {
  return is_declared_category(table, column, options) ||
         (options.encoder != nullptr && has_heading(table, column) &&
          options.encoder->feature_names.find(table.names()[column]));
}

FeatureColumns::FeatureColumns(const Table& table, std::span<const std::size_t> columns,
                               const FeatureOptions& options, FeatureRows& rows)
    : table_(&table), options_(&options), floats_(table.file()) {
  ColumnList numbers;
  for (const std::size_t column : columns) {
    const bool declared = is_declared_category(table, column, options);
    if (declared && !has_heading(table, column)) {
      table.fail(fmt::format("{} needs a heading to hold categories", table.describe(column)));
    }
    (declared ? categories_ : numbers).push_back(column);
  }
  const bool by_name = matches_by_name(table, columns, options.encoder);
  if (by_name) numbers = find_trained_columns(table, numbers, options.encoder->feature_names);
  const std::vector<CellTally> tallies = tally_cells(table, numbers, options);
  if (!by_name) {
    std::erase_if(numbers, [&](std::size_t column) {
      if (!tallies[column].holds_words()) return false;
      // Words under no heading are most often the nodes' classes.
      if (has_heading(table, column) && class_columns({table.names()[column]}).empty())
        categories_.push_back(column);
      return true;
    });
    drop_class_columns(table, numbers);
  }
  std::ranges::sort(categories_);
  if (numbers.empty() && categories_.empty() && !by_name) {
    table.fail("a row of features needs a node's name, and then numbers or words under a heading");
  }

  floats_ = table.floats(numbers);
  std::set<std::size_t> left_out(columns.begin(), columns.end());
  const bool named = std::ranges::any_of(numbers, [&](auto at) { return has_heading(table, at); });
  for (const std::size_t column : numbers) {
    numbers_.push_back({column, tallies[column].dates > tallies[column].numbers,
                        has_heading(table, column) ? excerpt(table.names()[column]) + " value"
                                                   : table.describe(column) + " value"});
    if (named) rows.column_names.push_back(table.names()[column]);
    left_out.erase(column);
  }
  for (const std::size_t column : categories_) {
    rows.categories.push_back({table.names()[column]});
    left_out.erase(column);
  }
  for (const std::size_t column : left_out) rows.ignored_columns.push_back(table.describe(column));
  rows.matrix.columns = numbers.size();
}

void FeatureColumns::read(const Row& row, FeatureRows& rows) const {
  for (std::size_t i = 0; i < numbers_.size(); ++i) rows.add(i, value(row, numbers_[i]));
  for (std::size_t i = 0; i < categories_.size(); ++i) {
    const std::string_view text = row[categories_[i]];
    rows.categories[i].values.push_back(is_gap(text, *options_) ? "" : category_of(text));
  }
  rows.end_row();
}

float FeatureColumns::value(const Row& row, const Numbers& numbers) const {
  const std::string_view text = row[numbers.column];
  if (is_gap(text, *options_)) return std::numeric_limits<float>::quiet_NaN();
  if (numbers.dates) {
    if (const std::optional<double> days = days_of(text)) return static_cast<float>(*days);
    refuse_word(row, numbers);
  }
  if (const std::optional<float> truth = truth_value(text)) return *truth;
  try {
    return floats_.read(row, text, numbers.what);
  } catch (const InputError&) {
    if (is_number(text)) throw;
    refuse_word(row, numbers);
  }
}

void FeatureColumns::refuse_word(const Row& row, const Numbers& numbers) const {
  const std::string other_reading =
      options_->encoder != nullptr
          ? "the encoder takes no categories in this column"
          : fmt::format("if the column holds categories, {}name the column with {}",
                        has_heading(*table_, numbers.column) ? "" : "add a header and ",
                        mention("categories"));
  const std::string_view text = row[numbers.column];
  const std::string cure = is_amount(text)
                               ? "save the column as plain numbers"
                               : "if it stands for a gap, name it with " + mention("missing");
  table_->file().fail(row.start, fmt::format("the value {} in {} is not a {}; {}; {}",
                                             excerpt(text), table_->describe(numbers.column),
                                             numbers.dates ? "date such as 2024-12-31" : "number",
                                             cure, other_reading));
}

}  // namespace advgpu
