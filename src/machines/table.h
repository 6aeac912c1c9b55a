#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kubestow::machines {

// One line of a table in data/. Cells are separated by spaces, and "-" stands for an empty one.
struct TableRow {
  const std::vector<std::string>& columns;
  std::vector<std::string> cells;

  // These three return "", 0 and nothing for an empty cell, and for a column that the table lacks.
  [[nodiscard]] const std::string& text(std::string_view column) const;
  [[nodiscard]] int number(std::string_view column) const;
  [[nodiscard]] std::optional<double> real(std::string_view column) const;
};

// Visits each row of a table. The last comment line before the rows names the columns.
void read_table(std::string_view table, const std::function<void(const TableRow&)>& visit);

}  // namespace kubestow::machines
