#pragma once

#include <limits>
#include <memory>
#include <utility>
#include <vector>

class ClpSimplex;

namespace kubestow::capacity {

// A linear program to minimise, over non-negative columns. It can be extended and solved again.
class LinearProgram {
 public:
  using Entries = std::vector<std::pair<int, double>>;  // index and coefficient
  static constexpr double kNoBound = std::numeric_limits<double>::max();

  LinearProgram();
  ~LinearProgram();

  // Each returns the new index. Entries may refer only to what has been added before.
  int add_row(double least, double most, const Entries& columns = {});
  int add_column(double cost, const Entries& rows = {});

  // False unless an optimum was found.
  bool solve();
  [[nodiscard]] double objective() const;
  [[nodiscard]] double value(int column) const;
  [[nodiscard]] double price(int row) const;

 private:
  // Adding to the solver one at a time takes quadratic time.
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
