#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulate/forecast.h"

namespace kubestow::advise {

inline constexpr capacity::CatalogOptions kUpgradeCatalog = {.describes_every_group = true};

// A change to make before an upgrade, which has been tried against one bad verdict.
struct UpgradeRemedy {
  std::string workload;
  std::string group;
  simulate::Property property{};

  // The change. Only the first two parts lie in manifests.
  std::optional<DisruptionBudget> budget;  // to add, or to take the place of the one with its name
  std::optional<int> replicas;
  std::optional<int> max_surge;
  std::size_t rebalancing_evictions = 0;
  std::string summary;

  // The verdict with the change: `always`, or `unknown` if the property held in every run but was not proved.
  simulate::Holds holds{};
  simulate::Odds runs;
  std::vector<std::string> tradeoffs;  // the workload's verdicts that the change makes worse
};

// The result of `kubestow upgrade`.
struct UpgradeAdvice {
  std::vector<UpgradeRemedy> remedies;
  std::size_t untried = 0;  // the workloads with a bad verdict for which no change was tried
};

// For the most urgent bad verdict of each workload in each group, tries a budget, a further replica, both, a
// larger surge and a rebalancing, and keeps the first that works without making another verdict of the
// workload worse. Each trial is a forecast of its own, so only the first `most` workloads are tried.
// `forecast` must come from the other arguments.
UpgradeAdvice advise_on_upgrade(const simulate::Baseline& baseline, const simulate::Forecast& forecast,
                                const simulate::UpgradeSettings& settings,
                                const simulate::ForecastOptions& options, std::size_t most);

}  // namespace kubestow::advise
