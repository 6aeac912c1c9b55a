#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace kubestow::operate {

// The name and help text of a Prometheus metric.
struct Metric {
  const char* name;  // without the prefix "kubestow_"
  const char* help;
};

// The registry of Prometheus metrics. A metric appears when it gets its first value. The class is
// thread-safe.
class Metrics {
 public:
  using Tags = std::map<std::string, std::string>;  // the Prometheus labels of one series

  Metrics();
  ~Metrics();

  void count(const Metric& counter, const Tags& tags = {}, double amount = 1);
  void set(const Metric& gauge, double value, const Tags& tags = {});
  // Sets these series of the gauge, and drops the others that the previous set_all() had set, such as those
  // of a node group that is gone.
  void set_all(const Metric& gauge, const std::map<Tags, double>& values);
  void observe(const Metric& histogram, double seconds);

  // All metrics in Prometheus' text format.
  [[nodiscard]] std::string text() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace kubestow::operate
