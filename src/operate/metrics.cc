#include "operate/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <mutex>

namespace kubestow::operate {

struct Metrics::Families {
  template <typename Builder>
  auto& of(Builder builder, const Metric& metric) {
    return builder.Name(std::string("kubestow_") + metric.name).Help(metric.help).Register(registry);
  }

  prometheus::Registry registry;
  std::mutex mutex;
  std::map<std::string, std::map<Tags, double>> last_values;  // of set_all(), by gauge; guarded by `mutex`
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

void Metrics::count(const Metric& counter, const Tags& tags, double amount) {
  families_->of(prometheus::BuildCounter(), counter).Add(tags).Increment(amount);
}

void Metrics::set(const Metric& gauge, double value, const Tags& tags) {
  families_->of(prometheus::BuildGauge(), gauge).Add(tags).Set(value);
}

void Metrics::set_all(const Metric& gauge, const std::map<Tags, double>& values) {
  const std::lock_guard lock(families_->mutex);
  auto& family = families_->of(prometheus::BuildGauge(), gauge);
  for (const auto& [tags, value] : std::exchange(families_->last_values[gauge.name], values)) {
    if (!values.contains(tags)) family.Remove(&family.Add(tags));
  }
  for (const auto& [tags, value] : values) family.Add(tags).Set(value);
}

void Metrics::observe(const Metric& histogram, double seconds) {
  static const prometheus::Histogram::BucketBoundaries kBuckets = {0.001, 0.004, 0.016, 0.064,
                                                                   0.25,  1,     4,     16};
  families_->of(prometheus::BuildHistogram(), histogram).Add({}, kBuckets).Observe(seconds);
}

std::string Metrics::text() const {
  return prometheus::TextSerializer().Serialize(families_->registry.Collect());
}

}  // namespace kubestow::operate
