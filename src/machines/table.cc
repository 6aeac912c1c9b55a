#include "machines/table.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>

namespace kubestow::machines {

const std::string& TableRow::text(std::string_view column) const {
  static const std::string kEmpty;
  const auto index = static_cast<std::size_t>(absl::c_find(columns, column) - columns.begin());
  return index < cells.size() && cells[index] != "-" ? cells[index] : kEmpty;
}

int TableRow::number(std::string_view column) const {
  const std::string& cell = text(column);
  return cell.empty() ? 0 : std::stoi(cell);
}

std::optional<double> TableRow::real(std::string_view column) const {
  const std::string& cell = text(column);
  return cell.empty() ? std::nullopt : std::optional(std::stod(cell));
}

void read_table(std::string_view table, const std::function<void(const TableRow&)>& visit) {
  std::vector<std::string> columns;
  for (const auto line :
       absl::StrSplit(absl::string_view(table.data(), table.size()), '\n', absl::SkipEmpty())) {
    if (line.front() == '#') {
      columns = absl::StrSplit(line.substr(1), ' ', absl::SkipEmpty());
    } else {
      visit(TableRow{columns, absl::StrSplit(line, ' ')});
    }
  }
}

}  // namespace kubestow::machines
