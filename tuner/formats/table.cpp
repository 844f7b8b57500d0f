#include "formats/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include <cltune/error.hpp>

#include "core/values.hpp"
#include "formats/gzip.hpp"
#include "support/text.hpp"

namespace cltune::formats {
namespace {

constexpr double longest_build_ms = 1e15;  // So that a simulated clock stays finite.

using Cells = std::vector<std::string>;

// The column that has one of cltune's own headings, or the number of columns. Case, spaces and punctuation do not
// matter, so "Time (ms)" is time_ms. An exact match comes first, since the other may then be a parameter.
std::size_t column_named(const Cells& heading, const std::string& name) {
  const auto letters = [](const std::string& text) {
    std::string kept = lower_case(text);
    std::erase_if(kept, [](char c) { return std::string_view(" _-.()[]\"").find(c) != std::string_view::npos; });
    return kept;
  };
  auto found = std::ranges::find(heading, name);
  if (found == heading.end()) found = std::ranges::find(heading, letters(name), letters);
  return static_cast<std::size_t>(found - heading.begin());
}

// Splits CSV as spreadsheets and data frames write it.
class Records {
 public:
  Records(std::string_view text, const std::string& path) : text_(text), path_(path) {
    if (text.find('\0') != std::string_view::npos) throw InputError(path + ": this is not text; save the table as CSV");
    std::string separators = ",;\t";
    if (lower_case(text.substr(0, 4)) == "sep=" && text.find('\n') == 5) {  // Excel's hint.
      separator_ = text[4];
      separators = separator_;
      at_ = 6;
      next_line_ = 2;
    }
    find_heading(separators);
  }

  char separator() const { return separator_; }

  /// The next record that is not blank. False at the end.
  bool next(Cells& cells) {
    while (at_ < text_.size()) {
      line_ = next_line_++;
      cells.clear();
      do {
        cells.push_back(cell());
      } while (at_ < text_.size() && text_[at_++] == separator_);
      if (std::ranges::any_of(cells, [](const std::string& one) { return !one.empty(); })) return true;
    }
    return false;
  }

  std::string located(const std::string& cause) const { return fmt::format("{}:{}: {}", path_, line_, cause); }

  [[noreturn]] void fail(const std::string& cause) const { throw InputError(located(cause)); }

 private:
  // Skips any titles and comments above the first line that has a column time_ms, and takes that line's separator.
  void find_heading(const std::string& separators) {
    constexpr std::size_t most_lines = 100;
    for (std::size_t at = at_, line = next_line_; at < text_.size() && line <= most_lines; ++line) {
      const std::string text = first_line(text_.substr(at));
      for (const char separator : separators) {
        const Cells cells = split(text, separator);
        if (cells.size() < 2 || column_named(cells, "time_ms") == cells.size()) continue;
        separator_ = separator;
        at_ = at;
        next_line_ = line;
        return;
      }
      at += text.size() + 1;
    }
  }

  std::string cell() {
    std::string text;
    while (at_ < text_.size() && text_[at_] == ' ') ++at_;
    for (bool first = true; at_ < text_.size() && text_[at_] == '"'; first = false) {
      const std::size_t end = text_.find('"', at_ + 1);
      if (end == std::string_view::npos) fail("a quote is never closed");
      if (!first) text += '"';
      text += text_.substr(at_ + 1, end - at_ - 1);
      at_ = end + 1;
    }
    next_line_ += static_cast<std::size_t>(std::ranges::count(text, '\n'));
    const std::size_t start = at_;
    while (at_ < text_.size() && text_[at_] != separator_ && text_[at_] != '\n') ++at_;
    return text += trim(text_.substr(start, at_ - start));
  }

  std::string_view text_;
  const std::string& path_;
  char separator_ = ',';
  std::size_t at_ = 0;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
};

template <class Number>
std::optional<Number> number_in(std::string text, char separator) {
  if (separator != ',') std::ranges::replace(text, ',', '.');
  return parse_number<Number>(text);
}

Value value_in(const std::string& text, char separator) {
  const bool has_decimal_comma = text.find(',') != std::string::npos && number_in<double>(text, separator);
  return value_of_word(has_decimal_comma ? join(split(text, ','), ".") : text);
}

struct Columns {
  std::vector<std::size_t> parameters;
  std::size_t time = 0;
  std::optional<std::size_t> status;
  std::optional<std::size_t> build;
  std::array<std::optional<std::size_t>, resource_names.size()> resources;
  std::optional<std::size_t> place;  ///< Only in a cltune export.
  std::size_t context = 0;  ///< The number of leading columns in which a cltune export names the device and so on.
};

Columns columns_of(const Cells& heading, const Records& records) {
  const auto place_of = [&](const std::string& name) { return column_named(heading, name); };
  Columns columns{{}, place_of("time_ms")};
  if (columns.time == heading.size()) {
    records.fail(
        fmt::format("the heading has no column 'time_ms', but is '{}'; a table's first line names a column for each "
                    "parameter, and then time_ms",
                    join(heading, std::string(1, records.separator())).substr(0, 100)));
  }
  if (place_of("status") < heading.size()) columns.status = place_of("status");
  if (place_of("compile_ms") < heading.size()) columns.build = place_of("compile_ms");
  for (std::size_t k = 0; k < resource_names.size(); ++k) {
    // Before time_ms, a column of that name is a parameter, as are all if the time comes first.
    const std::size_t place = place_of(resource_names[k]);
    if (columns.time > 0 && place > columns.time && place < heading.size()) columns.resources[k] = place;
  }
  if (place_of("space") == 0 && place_of("device") == 1 && place_of("verified") < columns.time)
    columns.context = place_of("verified") + 1;
  if (columns.context > 0 && place_of("place") < heading.size()) columns.place = place_of("place");
  for (std::size_t k = columns.context; k < heading.size(); ++k) {
    if (heading[k].empty()) continue;  // A data frame's index.
    if (std::ranges::count(heading, heading[k]) > 1)
      records.fail(fmt::format("two columns are named '{}'", heading[k]));
    if (k == columns.time || k == columns.status || k == columns.build) continue;
    if (columns.context > 0 && k >= columns.status.value_or(columns.time)) break;
    // With the time first, the parameters can only come after it.
    if (k < columns.time || columns.parameters.empty() || columns.parameters.back() > columns.time)
      columns.parameters.push_back(k);
  }
  if (columns.parameters.empty()) records.fail("the heading names no parameter");
  return columns;
}

// Whether a cell is empty, or is how R, a spreadsheet or a database writes that.
bool is_missing(const std::string& cell) {
  constexpr std::array spellings{"", "na", "n/a", "#n/a", "null"};
  return std::ranges::count(spellings, lower_case(cell)) > 0;
}

std::optional<double> time_in(const Cells& cells, const Columns& columns, const Records& records) {
  const std::string status = columns.status ? lower_case(cells[*columns.status]) : "";
  const std::string& text = cells[columns.time];
  if (is_missing(text) || (!is_missing(status) && status != "ok")) return std::nullopt;
  const auto time_ms = number_in<double>(text, records.separator());
  if (!time_ms || !std::isfinite(*time_ms) || *time_ms <= 0) {
    records.fail(fmt::format("time_ms: '{}' is not a positive number such as 1234.5; leave it empty for a failure",
                             text.substr(0, 60)));
  }
  return time_ms;
}

Resources resources_in(const Cells& cells, const Columns& columns, char separator) {
  const auto figure = [&]<class Number>(std::size_t which, Number most) {
    const auto column = columns.resources.at(which);
    const auto number = column ? number_in<Number>(cells[*column], separator) : std::nullopt;
    return number >= 0 && number <= most ? number : std::nullopt;
  };
  constexpr std::int64_t any = std::numeric_limits<std::int64_t>::max();
  return {figure(0, any), figure(1, any), figure(2, any), figure(3, any), figure(4, 1.0)};
}

// Where times have both points and commas, one such as 1.250 may have a thousands separator, and so be 1000 times as
// long.
class DecimalMarks {
 public:
  void check(const std::string& time, const Records& records) {
    const std::size_t mark = time.find_first_of(".,");
    if (mark == std::string::npos || !number_in<double>(time, records.separator())) return;
    seen_.insert(time[mark]);
    may_group_thousands_ |= time.size() - mark == 4 && !time.starts_with('0');
    if (seen_.size() > 1 && may_group_thousands_)
      records.fail(
          fmt::format("the times have both points and commas, as in '{}'; save the table without thousands separators",
                      time.substr(0, 60)));
  }

 private:
  std::set<char> seen_;
  bool may_group_thousands_ = false;
};

}  // namespace

std::vector<NamedResult> read_table(const std::string& path,
                                    const std::function<void(const std::string&)>& on_warning) {
  const std::string text = read_maybe_gzipped(path);
  Records records(text, path);
  Cells heading;
  if (!records.next(heading)) throw InputError(path + ": the file is empty; a table starts with a heading");
  const Columns columns = columns_of(heading, records);
  std::vector<NamedResult> rows;
  Cells first_context;
  DecimalMarks marks;
  std::size_t winners = 0;
  std::string first_timed_failure;
  for (Cells cells; records.next(cells);) {
    if (cells.size() != heading.size()) {
      records.fail(fmt::format("{} here, but {} in the heading", count_of(cells.size(), "cell"), heading.size()));
    }
    const Cells context(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(columns.context));
    if (rows.empty()) first_context = context;
    if (context != first_context)
      records.fail("a second device or cache mode begins here; export one, with --device and --cache");
    marks.check(cells[columns.time], records);
    if (columns.build) marks.check(cells[*columns.build], records);
    NamedResult& row = rows.emplace_back(NamedResult{{}, time_in(cells, columns, records)});
    const auto build_ms = columns.build ? number_in<double>(cells[*columns.build], records.separator()) : std::nullopt;
    if (build_ms >= 0 && build_ms < longest_build_ms) row.build_ms = build_ms;
    row.resources = resources_in(cells, columns, records.separator());
    for (const std::size_t k : columns.parameters)
      row.parameters.emplace(heading[k], value_in(cells[k], records.separator()));
    if (columns.place && cells[*columns.place] == "1" && ++winners == 2 && on_warning)
      on_warning(
          records.located("a second problem begins here, so its sizes count as parameters; export one, with --set"));
    if (columns.status && !row.objective && !is_missing(cells[columns.time]) && first_timed_failure.empty())
      first_timed_failure = records.located(fmt::format(
          "status: '{}' counts as a failure; write 'ok' for a correct row", cells[*columns.status].substr(0, 60)));
  }
  const bool any_correct = std::ranges::any_of(rows, [](const NamedResult& row) { return row.objective.has_value(); });
  if (!any_correct && !first_timed_failure.empty() && on_warning) on_warning(first_timed_failure);
  return rows;
}

}  // namespace cltune::formats
