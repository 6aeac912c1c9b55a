#include "simulate/forecaster.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "model/phrases.h"

namespace kubestow::simulate {
namespace {

// A workload with several sets of pods gets the verdict of its worst set, but survives if any set does.
void merge_sets(std::vector<Verdict>& verdicts, const Baseline& baseline) {
  absl::flat_hash_map<std::tuple<std::string, std::string, Property>, std::size_t> first;
  absl::flat_hash_map<std::string_view, int> sets;
  for (const ReplicaGroup& group : baseline.replica_groups()) ++sets[group.workload];
  std::vector<Verdict> merged;
  for (Verdict& verdict : verdicts) {
    if (sets[verdict.workload] > 1) {
      const auto [entry, is_new] =
          first.try_emplace({verdict.workload, verdict.scenario, verdict.property}, merged.size());
      if (!is_new) {
        Verdict& kept = merged[entry->second];
        const int replicas = kept.replicas + verdict.replicas;
        const std::optional<int> ready_left =
            kept.ready_left && verdict.ready_left &&
                    (kept.holds != Holds::sometimes || verdict.holds != Holds::sometimes)
                ? std::optional(*kept.ready_left + *verdict.ready_left)
                : std::nullopt;
        const bool survives =
            verdict.property == Property::survives || verdict.property == Property::stays_up;
        if (survives && kept.holds == Holds::sometimes && verdict.holds == Holds::sometimes) {
          kept.holds = Holds::unknown;
          kept.basis = "each of its sets of pods can go dark, which may or may not happen in one run";
        } else if (survives ? verdict.holds < kept.holds : verdict.holds > kept.holds) {
          kept = std::move(verdict);
        }
        kept.replicas = replicas;
        kept.ready_left = ready_left;
        kept.ends.reset();
        continue;
      }
    }
    merged.push_back(std::move(verdict));
  }
  verdicts = std::move(merged);
}

UpgradeOutline outline_of(const Task& task) {
  UpgradeOutline outline{task.scenario.procedure, task.measures,
                         task.scenario.procedure->held_nodes.empty() ? Holds::always : Holds::never};
  for (const Verdict& verdict : task.verdicts) {
    if (verdict.property == Property::completes) outline.finishes = std::max(outline.finishes, verdict.holds);
  }
  return outline;
}

}  // namespace

Forecaster::Forecaster(const Baseline& baseline, const ForecastOptions& options)
    : baseline_(baseline), options_(options) {
  for (const ReplicaGroup& group : baseline.replica_groups()) {
    if (!group.is_daemon() && !ParticipantSpec{&group, size_of(group)}.is_steady())
      unsteady_.push_back(&group);
  }
}

// Whether the pods of `other` need not be simulated for a verdict on `group`. The nodes of an assumed cluster
// are made so large that the resources which pods use make no difference. The components do not
// cover the further ordinals that ForecastOptions::replicas may give a StatefulSet.
bool Forecaster::is_unrelated(const ReplicaGroup& other, const ReplicaGroup& group) const {
  return baseline_.snapshot().has_assumed_nodes() && !options_.replicas && other.pods.empty() &&
         baseline_.components()[other.index] != baseline_.components()[group.index];
}

std::int64_t Forecaster::simulated_replicas() const {
  std::int64_t sum = 0;
  for (const Task& task : tasks_) sum += task.scenario.replicas();
  return sum;
}

void Forecaster::add_rollouts(Others others) {
  for (const ReplicaGroup& group : baseline_.replica_groups()) {
    if (!group.can_roll() || !is_asked(group)) continue;
    std::vector<int> sizes = other_sizes(group);
    sizes.insert(sizes.begin(), size_of(group));
    for (const int size : sizes) {
      Task task{"rollout", {Disruption::rollout, {{&group, size}}}, {{&group, Property::completes}}};
      task.size = kind_of_size(group, size);
      if (has_spread_to_judge(group)) task.questions.push_back({&group, Property::keeps_spread});
      for (const ReplicaGroup* other : unsteady_) {
        if (others == Others::take_part && other != &group && !is_unrelated(*other, group))
          task.scenario.participants.push_back({other, size_of(*other)});
      }
      add(std::move(task));
    }
  }
}

void Forecaster::add_disruption(const std::string& scenario_name, const Scenario& base) {
  Scenario scenario = base;
  std::vector<const ReplicaGroup*> asked;
  std::vector<const ReplicaGroup*> bystanders;
  for (const ReplicaGroup& group : baseline_.replica_groups()) {
    if (group.is_daemon()) continue;
    const bool hit = absl::c_any_of(
        group.pods, [&](const PodPtr& pod) { return pod->active() && is_disrupted(*pod, base); });
    const bool unsteady = absl::c_binary_search(unsteady_, &group);
    const bool has_no_ready_pod =
        absl::c_none_of(group.pods, [](const PodPtr& pod) { return pod->active() && pod->status.ready; });
    if (hit || unsteady || has_no_ready_pod) scenario.participants.push_back({&group, size_of(group)});
    const bool touched = !base.drains() || hit || (unsteady && may_use(group, base.nodes));
    if (is_asked(group) && size_of(group) > 0 && (touched || !unsteady))
      (touched ? asked : bystanders).push_back(&group);
  }
  // The measures are of the whole cluster.
  std::erase_if(scenario.participants, [&](const ParticipantSpec& spec) {
    return !options_.measures && !asked.empty() && !is_asked(*spec.group) &&
           absl::c_all_of(asked,
                          [&](const ReplicaGroup* group) { return is_unrelated(*spec.group, *group); });
  });
  add_questions({scenario_name, scenario, {}, options_.measures}, asked, bystanders);
  // An upgrade of a large group takes too long to play for each size.
  if (base.procedure) return;
  for (const ReplicaGroup* group : asked) {
    for (const int size : other_sizes(*group)) {
      Scenario resized = scenario;
      std::erase_if(resized.participants, [&](const ParticipantSpec& spec) {
        return spec.group == group || is_unrelated(*spec.group, *group);
      });
      resized.participants.push_back({group, size});
      add_questions({scenario_name, resized, {}, false, kind_of_size(*group, size)}, {group}, {});
    }
  }
}

Forecast Forecaster::run() && {
  run_tasks(baseline_, options_, tasks_);
  Forecast forecast;
  absl::flat_hash_map<std::string, std::size_t> order;
  for (const ReplicaGroup& group : baseline_.replica_groups()) order.try_emplace(group.workload, group.index);
  for (Task& task : tasks_) {
    if (task.scenario.procedure) forecast.upgrades.push_back(outline_of(task));
    absl::c_move(task.verdicts, std::back_inserter(forecast.verdicts));
    if (task.shortfall) forecast.shortfalls.push_back(std::move(*task.shortfall));
    if (!task.exposed_bystanders.empty())
      forecast.warnings.add({}, fmt::format("a drained pod might preempt others; no run that was tried "
                                            "left a replica of {} pending, but that is not proved",
                                            some_of(task.exposed_bystanders)));
  }
  // A rollout or an upgrade is asked whether it completes in any case, since other answers depend on that.
  std::erase_if(forecast.verdicts, [&](const Verdict& verdict) { return !is_asked(verdict.property); });
  merge_sets(forecast.verdicts, baseline_);
  absl::c_stable_sort(forecast.verdicts, [&](const Verdict& a, const Verdict& b) {
    return std::tie(a.scenario, order.at(a.workload), a.replicas) <
           std::tie(b.scenario, order.at(b.workload), b.replicas);
  });
  if (options_.autoscale) forecast.warnings.add_all(baseline_.capacity_warnings);
  if (options_.autoscale && baseline_.catalog().offerings.empty())
    forecast.warnings.add({}, "--autoscale adds nothing, as the input has no node group");
  for (const capacity::Group& group : baseline_.catalog().groups) {
    const bool can_grow = !group.limit_is_guess && group.why_it_cannot_grow.empty() &&
                          group.max_size.value_or(group.size + 1) > group.size;
    if (can_grow && !options_.autoscale) forecast.unused_autoscaling.push_back(group.name);
  }
  return forecast;
}

bool Forecaster::is_asked(const ReplicaGroup& group) const {
  return !options_.is_asked || options_.is_asked(group);
}

bool Forecaster::is_asked(Property property) const {
  return options_.properties.empty() || absl::c_linear_search(options_.properties, property);
}

bool Forecaster::has_spread_to_judge(const ReplicaGroup& group) const {
  const bool has_zones =
      absl::c_any_of(baseline_.zones(), [](const std::string& zone) { return !zone.empty(); });
  return group.can_scale() && is_asked(Property::keeps_spread) &&
         ((has_zones && options_.judges_undeclared_spread) || !group.set.pod.spec.spread.empty());
}

Size Forecaster::kind_of_size(const ReplicaGroup& group, int size) const {
  return size == size_of(group) ? Size::current : size == group.hpa_sizes.front() ? Size::min : Size::max;
}

int Forecaster::size_of(const ReplicaGroup& group) const {
  return options_.replicas && group.can_scale() && is_asked(group) ? *options_.replicas : group.set.wanted();
}

// The sizes from the group's HorizontalPodAutoscaler that get verdicts beside its present size.
std::vector<int> Forecaster::other_sizes(const ReplicaGroup& group) const {
  std::vector<int> sizes;
  for (const int size : group.hpa_sizes) {
    if (options_.judges_other_sizes && !options_.replicas && group.can_scale() && size > 0 &&
        size != size_of(group) && !absl::c_linear_search(sizes, size))
      sizes.push_back(size);
  }
  return sizes;
}

bool Forecaster::is_disrupted(const Pod& pod, const Scenario& base) const {
  const std::optional<NodeId> node = baseline_.find_node(pod.node_name);
  return node &&
         (base.nodes.contains(*node) || (base.procedure && base.procedure->held_nodes.contains(*node)));
}

// Whether a replica that is still to be placed could come to be on one of the nodes.
bool Forecaster::may_use(const ReplicaGroup& group, const schedule::NodeSet& nodes) const {
  Baseline::ClusterLease lease(baseline_);
  const PodId pod =
      lease.cluster().add_pod(group.is_replaced() ? group.make(Revision::current, 0) : group.pods.front());
  return lease.scheduler().would_try(pod) &&
         lease.scheduler().filters(pod).candidate_nodes().intersects(nodes);
}

// Adds `after`, which has no questions yet, with those about the groups.
void Forecaster::add_questions(Task after, const std::vector<const ReplicaGroup*>& replica_groups,
                               const std::vector<const ReplicaGroup*>& bystanders) {
  if (after.scenario.disruption == Disruption::outage && is_asked(Property::survives)) {
    // Survival is decided at the moment of the loss, so its scenario stops before the disruption.
    Task before = after;
    before.takes_measures = false;
    before.scenario.disruption = Disruption::none;
    for (const ReplicaGroup* group : replica_groups) before.questions.push_back({group, Property::survives});
    add(std::move(before));
  }
  for (const ReplicaGroup* group : replica_groups) {
    if (after.scenario.drains() && (is_asked(Property::completes) || after.scenario.procedure))
      after.questions.push_back({group, Property::completes});
    if (is_asked(Property::recovers)) after.questions.push_back({group, Property::recovers});
    if (!after.scenario.procedure) continue;
    // A Job's pods serve no one, so it has no need to stay up.
    if (is_asked(Property::stays_up) && group->job == nullptr)
      after.questions.push_back({group, Property::stays_up});
    if (has_spread_to_judge(*group)) after.questions.push_back({group, Property::keeps_spread});
  }
  for (const Property property : {Property::recovers, Property::stays_up}) {
    if (!is_asked(property) || (property == Property::stays_up && !after.scenario.procedure)) continue;
    for (const ReplicaGroup* group : bystanders) after.questions.push_back({group, property});
    after.bystanders += bystanders.size();
  }
  add(std::move(after));
}

void Forecaster::add(Task task) {
  if (!task.scenario.procedure) task.scenario.autoscale = options_.autoscale;
  if (options_.replicas) task.size = Size::asked;
  if (!task.questions.empty() || task.scenario.procedure) tasks_.push_back(std::move(task));
}

}  // namespace kubestow::simulate
