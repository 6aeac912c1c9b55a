#include "capacity/linear_program.h"

#include <ClpSimplex.hpp>

namespace kubestow::capacity {

void LinearProgram::Queued::add(double at_least, double at_most, const Entries& entries) {
  least.push_back(at_least);
  most.push_back(at_most);
  for (const auto& [index, coefficient] : entries) {
    indices.push_back(index);
    coefficients.push_back(coefficient);
  }
  starts.push_back(static_cast<int>(indices.size()));
}

LinearProgram::LinearProgram() : solver_(std::make_unique<ClpSimplex>()) { solver_->setLogLevel(0); }

LinearProgram::~LinearProgram() = default;

int LinearProgram::add_row(double least, double most, const Entries& columns) {
  flush_columns();
  rows_.add(least, most, columns);
  rows_were_added_ = true;
  return solver_->numberRows() + rows_.size() - 1;
}

int LinearProgram::add_column(double cost, const Entries& rows) {
  flush_rows();
  columns_.add(0, kNoBound, rows);
  columns_.costs.push_back(cost);
  return solver_->numberColumns() + columns_.size() - 1;
}

void LinearProgram::flush_rows() {
  if (rows_.size() == 0) return;
  const Queued rows = std::exchange(rows_, {});
  solver_->addRows(rows.size(), rows.least.data(), rows.most.data(), rows.starts.data(), rows.indices.data(),
                   rows.coefficients.data());
}

void LinearProgram::flush_columns() {
  if (columns_.size() == 0) return;
  const Queued columns = std::exchange(columns_, {});
  solver_->addColumns(columns.size(), columns.least.data(), columns.most.data(), columns.costs.data(),
                      columns.starts.data(), columns.indices.data(), columns.coefficients.data());
}

bool LinearProgram::solve() {
  flush_rows();
  flush_columns();
  // New rows leave the last basis dual feasible, and new columns leave it primal feasible.
  if (std::exchange(rows_were_added_, false)) {
    solver_->dual();
  } else {
    solver_->primal();
  }
  return solver_->isProvenOptimal();
}

double LinearProgram::objective() const { return solver_->objectiveValue(); }

double LinearProgram::value(int column) const { return solver_->primalColumnSolution()[column]; }

double LinearProgram::price(int row) const { return solver_->dualRowSolution()[row]; }

}  // namespace kubestow::capacity
