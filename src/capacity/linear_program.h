#pragma once

#include <limits>
#include <memory>
#include <utility>
#include <vector>

class ClpSimplex;

namespace kubestow::capacity {

// A linear program that minimises a cost over non-negative variables (columns), solved with CLP. Rows and
// columns can be added after a solve, and the next solve starts from the last basis.
class LinearProgram {
 public:
  using Entries = std::vector<std::pair<int, double>>;  // pairs of a row or column index and a coefficient
  static constexpr double kNoBound = std::numeric_limits<double>::max();

  LinearProgram();
  ~LinearProgram();

  // Adds the constraint that a weighted sum of existing columns lies between `least` and `most`, and returns
  // the row's index.
  int add_row(double least, double most, const Entries& columns = {});
  // Adds a variable with its cost and its coefficients in existing rows, and returns the column's index.
  int add_column(double cost, const Entries& rows = {});

  // Returns whether an optimum was found. The three methods below describe that optimum.
  bool solve();
  [[nodiscard]] double objective() const;
  [[nodiscard]] double value(int column) const;
  // Returns the row's dual value, or shadow price.
  [[nodiscard]] double price(int row) const;

 private:
  // Rows or columns that wait to be passed to the solver together, in compressed sparse form. Passing them
  // one at a time would take quadratic time.
  struct Queued {
    std::vector<int> starts = {0};
    std::vector<int> indices;
    std::vector<double> coefficients;
    std::vector<double> least;
    std::vector<double> most;
    std::vector<double> costs;

    void add(double at_least, double at_most, const Entries& entries);
    [[nodiscard]] int size() const { return static_cast<int>(least.size()); }
  };

  void flush_rows();
  void flush_columns();

  std::unique_ptr<ClpSimplex> solver_;
  Queued rows_;
  Queued columns_;
  bool rows_were_added_ = false;
};

}  // namespace kubestow::capacity
