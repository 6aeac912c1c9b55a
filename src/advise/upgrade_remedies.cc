#include "advise/upgrade_remedies.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <set>

#include "advise/rebalance/rebalance.h"
#include "model/interruption.h"
#include "model/phrases.h"

namespace kubestow::advise {
namespace {

using simulate::Holds;
using simulate::Property;

bool is_bad(const simulate::Verdict& verdict) {
  return !verdict.is_beyond_the_model &&
         (verdict.holds > Holds::unknown || verdict.runs.held < verdict.runs.total);
}

// A hanging upgrade comes first, then what is missing afterwards, and then what suffers meanwhile.
auto urgency_of(const simulate::Verdict& verdict) {
  constexpr std::array kOrder = {Property::completes, Property::recovers, Property::stays_up,
                                 Property::keeps_spread};
  return std::tuple(verdict.runs.held > 0, absl::c_find(kOrder, verdict.property) - kOrder.begin());
}

// Tries the changes for one bad verdict.
class RemedyFinder {
 public:
  RemedyFinder(const simulate::Baseline& baseline, const simulate::Forecast& forecast,
               const simulate::Verdict& verdict, const simulate::UpgradeSettings& settings,
               simulate::ForecastOptions options)
      : baseline_(baseline),
        forecast_(forecast),
        verdict_(verdict),
        group_(*absl::c_find_if(baseline.replica_groups(),
                                [&](const auto& each) { return each.workload == verdict.workload; })),
        settings_(settings),
        options_(std::move(options)) {
    constexpr std::int64_t kMostPodsForWholeBudget = 200;
    constexpr std::int64_t kForLargeClusters = 32;
    if (std::ssize(baseline.snapshot().pods) > kMostPodsForWholeBudget)
      options_.effort.budget = std::max<std::int64_t>(1, options_.effort.budget / kForLargeClusters);
    options_.effort.shortens_traces = false;
    options_.effort.lists_ends = false;
    options_.is_asked = [name = verdict.workload](const simulate::ReplicaGroup& each) {
      return each.workload == name;
    };
    options_.measures = false;
    options_.on_progress = {};
  }

  std::optional<UpgradeRemedy> find() {
    std::optional<UpgradeRemedy> best;
    for (UpgradeRemedy& change : changes()) {
      if (!works(change)) continue;
      if (!best || change.tradeoffs.size() < best->tradeoffs.size()) best = std::move(change);
      if (best->tradeoffs.empty()) break;
    }
    return best;
  }

 private:
  [[nodiscard]] UpgradeRemedy no_change() const {
    return {verdict_.workload, verdict_.scenario, verdict_.property};
  }

  // Returns a budget that lets one pod go at a time, or nothing if the workload has such a one, or several.
  [[nodiscard]] std::optional<UpgradeRemedy> budget_change() const {
    const std::vector<const DisruptionBudget*>& budgets = baseline_.budgets_of(group_);
    if (!group_.can_scale() || budgets.size() > 1 ||
        (!budgets.empty() && budgets[0]->max_unavailable == CountOrPercent{1}))
      return std::nullopt;
    UpgradeRemedy change = no_change();
    DisruptionBudget& budget = change.budget.emplace(
        budgets.empty() ? DisruptionBudget{group_.ns(), group_.owner->name, group_.set.selector}
                        : *budgets[0]);
    const auto is_namesake = [&](const DisruptionBudget& other) {
      return other.full_name() == budget.full_name();
    };
    while (budgets.empty() && absl::c_any_of(baseline_.snapshot().budgets, is_namesake))
      budget.name += "-pods";
    budget.min_available.reset();
    budget.max_unavailable = {1};
    budget.disruptions_allowed.reset();
    change.summary = budgets.empty() ? "add a PodDisruptionBudget with maxUnavailable: 1"
                                     : fmt::format("give the budget {} maxUnavailable: 1", budget.name);
    return change;
  }

  // Lists the changes that bear on the verdict, the smallest first.
  std::vector<UpgradeRemedy> changes() {
    std::vector<UpgradeRemedy> all;
    const bool lacks_room = verdict_.property == Property::recovers || !verdict_.blockers.empty();
    const bool is_about_evictions =
        verdict_.property == Property::stays_up || verdict_.run_blocker == simulate::RunBlocker::budget;
    if (is_about_evictions && !lacks_room && group_.can_scale()) {
      const std::optional<UpgradeRemedy> budget = budget_change();
      const bool is_single = verdict_.replicas == 1;
      if (budget && !(is_single && verdict_.property == Property::stays_up)) all.push_back(*budget);
      const std::string more = fmt::format("run {} replicas", verdict_.replicas + 1);
      if (!baseline_.budgets_of(group_).empty()) {
        all.push_back(no_change());
        all.back().replicas = verdict_.replicas + 1;
        all.back().summary = more;
      }
      if (budget && is_single) {
        all.push_back(*budget);
        all.back().replicas = verdict_.replicas + 1;
        all.back().summary = more + ", and " + budget->summary;
      }
    }
    if (lacks_room) add_surges(all);
    if (verdict_.property == Property::keeps_spread ||
        (verdict_.property == Property::stays_up && verdict_.replicas > 1)) {
      moves_ = rebalance(baseline_, options_.is_asked).moves;
      if (!moves_.empty()) {
        all.push_back(no_change());
        all.back().rebalancing_evictions = moves_.size();
        all.back().summary = fmt::format("rebalance it first, with {}", counted(moves_.size(), "eviction"));
      }
    }
    return all;
  }

  // One more surge node may do. Else one for each zone may, or enough to have one in any zone.
  void add_surges(std::vector<UpgradeRemedy>& all) const {
    const simulate::Procedure& procedure =
        *absl::c_find_if(forecast_.upgrades, [&](const simulate::UpgradeOutline& each) {
           return each.procedure->group.name == verdict_.scenario;
         })->procedure;
    if (procedure.plans_replacements || procedure.strategy == simulate::UpgradeStrategy::in_place) return;
    for (const int surge : std::set{procedure.max_surge + 1,
                                    procedure.max_surge + static_cast<int>(baseline_.zones().size())}) {
      all.push_back(no_change());
      all.back().max_surge = surge;
      all.back().summary = fmt::format("upgrade with a surge of {}", surge);
    }
  }

  [[nodiscard]] Snapshot snapshot_with(const UpgradeRemedy& change) const {
    Snapshot snapshot = baseline_.snapshot();
    if (change.budget) {
      std::erase_if(snapshot.budgets, [&](const DisruptionBudget& each) {
        return each.full_name() == change.budget->full_name();
      });
      snapshot.budgets.push_back(*change.budget);
      workload::compute_budget_status(snapshot);
    }
    for (const Relocation& move : std::span(moves_).first(change.rebalancing_evictions)) {
      for (std::shared_ptr<Pod>& pod : snapshot.pods) {
        if (pod != move.pod) continue;
        pod = std::make_shared<Pod>(*pod);
        pod->node_name = move.to->name;
      }
    }
    return snapshot;
  }

  // Rehearses the upgrade with the change, and records the outcome in it.
  bool works(UpgradeRemedy& change) const {
    std::optional<simulate::Baseline> changed;
    if (change.budget || change.rebalancing_evictions > 0)
      changed.emplace(snapshot_with(change), kUpgradeCatalog);
    simulate::UpgradeSettings settings = settings_;
    if (change.max_surge) settings.max_surge = {*change.max_surge};
    simulate::ForecastOptions options = options_;
    if (change.replicas) options.replicas = change.replicas;
    bool is_cured = false;
    for (const simulate::Verdict& after :
         simulate::forecast_upgrades(changed ? *changed : baseline_, {verdict_.scenario}, settings, options)
             .verdicts) {
      if (after.property == verdict_.property) {
        change.holds = after.holds;
        change.runs = after.runs;
        is_cured = after.holds == Holds::always ||
                   (after.runs.total > 0 && !after.is_beyond_the_model && !is_bad(after));
      }
      const auto before = absl::c_find_if(forecast_.verdicts, [&](const simulate::Verdict& each) {
        return std::tie(each.workload, each.scenario, each.property) ==
               std::tie(after.workload, after.scenario, after.property);
      });
      if (before != forecast_.verdicts.end() && !is_bad(*before) && is_bad(after) &&
          after.property != Property::keeps_spread)
        change.tradeoffs.push_back(
            fmt::format("{} becomes {}", name_of(after.property), name_of(after.holds)));
    }
    return is_cured && !is_interrupted();
  }

  const simulate::Baseline& baseline_;
  const simulate::Forecast& forecast_;
  const simulate::Verdict& verdict_;
  const simulate::ReplicaGroup& group_;
  const simulate::UpgradeSettings& settings_;
  simulate::ForecastOptions options_;
  std::vector<Relocation> moves_;
};

}  // namespace

UpgradeAdvice advise_on_upgrade(const simulate::Baseline& baseline, const simulate::Forecast& forecast,
                                const simulate::UpgradeSettings& settings,
                                const simulate::ForecastOptions& options, std::size_t most) {
  std::vector<const simulate::Verdict*> bad;
  for (const simulate::Verdict& verdict : forecast.verdicts) {
    if (is_bad(verdict)) bad.push_back(&verdict);
  }
  absl::c_stable_sort(bad, [](const auto* a, const auto* b) { return urgency_of(*a) < urgency_of(*b); });
  std::set<std::pair<std::string_view, std::string_view>> seen;
  std::erase_if(bad, [&](const simulate::Verdict* verdict) {
    return !seen.emplace(verdict->workload, verdict->scenario).second;
  });
  std::vector<std::optional<UpgradeRemedy>> found(std::min(most, bad.size()));
  tbb::parallel_for(std::size_t{0}, found.size(), [&](std::size_t index) {
    found[index] = RemedyFinder(baseline, forecast, *bad[index], settings, options).find();
  });
  UpgradeAdvice advice{.untried = bad.size() - found.size()};
  for (std::optional<UpgradeRemedy>& remedy : found) {
    if (remedy) advice.remedies.push_back(std::move(*remedy));
  }
  return advice;
}

}  // namespace kubestow::advise
