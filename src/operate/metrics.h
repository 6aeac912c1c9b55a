#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace kubestow::operate {

struct Metric {
  const char* name;  // without "kubestow_"
  const char* help;
};

// Any thread may use it. A metric appears with its first value.
class Metrics {
 public:
  using Tags = std::map<std::string, std::string>;

  Metrics();
  ~Metrics();

  void count(const Metric& counter, const Tags& tags = {}, double amount = 1);
  void set(const Metric& gauge, double value, const Tags& tags = {});
  // Drops the gauge's other series, such as those of a group that is gone.
  void set_all(const Metric& gauge, const std::map<Tags, double>& values);
  void observe(const Metric& histogram, double seconds);

  // In Prometheus' text format.
  [[nodiscard]] std::string text() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace kubestow::operate
