#include <algorithm>
#include <numeric>

#include "cli/display.hpp"
#include "platform/host.hpp"
#include "support/text.hpp"

namespace cltune::cli {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t column_gap = 2;
constexpr std::size_t least_wrapped_width = 24;
constexpr std::size_t note_indent = 6;

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
}

// Breaks text at its spaces. A word that is longer than `width` stays whole.
Cells wrapped(const std::string& text, std::size_t width) {
  if (width_of(text) <= width) return {text};
  Cells lines;
  for (const auto& word : split(text, ' ')) {
    if (lines.empty() || width_of(lines.back()) + 1 + width_of(word) > width) {
      lines.push_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

// A table's columns, fitted to a width. The widest column of text wraps. If that is not enough, it moves to lines of
// its own below each row, and the next widest wraps.
struct TableLayout {
  TableLayout(const std::vector<Cells>& rows, std::string column_alignment, std::size_t limit)
      : alignment(std::move(column_alignment)), widths(rows.front().size()) {
    alignment.resize(widths.size(), ' ');
    for (std::size_t column = 0; column < widths.size(); ++column) {
      for (std::size_t row = 1; row < rows.size(); ++row)
        widths[column] = std::max(widths[column], width_of(rows[row][column]));
      if (widths[column] > 0) widths[column] = std::max(widths[column], width_of(rows.front()[column]));
    }
    while (total() > limit) {
      const auto text_width = [&](std::size_t column) { return alignment[column] == 'r' ? 0 : widths[column]; };
      std::size_t widest = 0;
      for (std::size_t column = 0; column < widths.size(); ++column)
        widest = text_width(column) > text_width(widest) ? column : widest;
      if (text_width(widest) == 0) break;
      std::size_t needed = least_wrapped_width;
      for (const auto& row : rows) {
        for (const auto& word : split(row[widest], ' ')) needed = std::max(needed, width_of(word));
      }
      const std::size_t excess = total() - limit;
      widths[widest] = widths[widest] >= needed + excess ? widths[widest] - excess : 0;
      if (widths[widest] == 0) moved.push_back(widest);
    }
    std::ranges::sort(moved);
  }

  std::size_t total() const {
    return std::accumulate(widths.begin(), widths.end(), std::size_t{0}, [](std::size_t sum, std::size_t width) {
      return width > 0 ? sum + column_gap + width : sum;
    });
  }

  std::string alignment;
  std::vector<std::size_t> widths;  // 0 for a column that is empty or moved.
  std::vector<std::size_t> moved;
};

void add_row(const Cells& row, const TableLayout& layout, Cells& lines) {
  std::vector<Cells> cells;
  std::size_t height = 1;
  for (std::size_t column = 0; column < row.size(); ++column) {
    cells.push_back(layout.widths[column] > 0 ? wrapped(row[column], layout.widths[column]) : Cells());
    height = std::max(height, cells.back().size());
  }
  for (std::size_t k = 0; k < height; ++k) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (layout.widths[column] == 0) continue;
      const std::string text = k < cells[column].size() ? cells[column][k] : "";
      const std::string padding(layout.widths[column] - width_of(text), ' ');
      line += std::string(column_gap, ' ') + (layout.alignment[column] == 'r' ? padding + text : text + padding);
    }
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace

Cells table_lines(std::vector<Cells> rows, const std::string& alignment) {
  for (auto& row : rows) {
    for (auto& cell : row) {
      if (!cell.empty()) cell = printable(cell);
    }
  }
  const std::size_t limit = output_width();
  const TableLayout layout(rows, alignment, limit);
  Cells lines;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    add_row(rows[k], layout, lines);
    for (const std::size_t column : layout.moved) {
      if (k == 0 || rows[k][column].empty()) continue;
      for (const auto& line : wrapped(rows[k][column], limit - note_indent))
        lines.push_back(std::string(note_indent, ' ') + line);
    }
  }
  return lines;
}

void say_table(std::vector<Cells> rows, const std::string& alignment) {
  for (const auto& line : table_lines(std::move(rows), alignment)) say(line);
}

}  // namespace cltune::cli
