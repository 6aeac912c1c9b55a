#include "simulate/forecast.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "model/phrases.h"
#include "simulate/task.h"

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
        const bool survives = verdict.property == Property::survives;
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

// Builds the scenarios and questions of one forecast as tasks, runs them, and gathers their verdicts.
class Forecaster {
 public:
  Forecaster(const Baseline& baseline, const ForecastOptions& options)
      : baseline_(baseline), options_(options) {
    for (const ReplicaGroup& group : baseline.replica_groups()) {
      if (!group.is_daemon() && !ParticipantSpec{&group, size_of(group)}.is_steady())
        unsteady_.push_back(&group);
    }
  }

  void add_rollouts() {
    for (const ReplicaGroup& group : baseline_.replica_groups()) {
      if (!group.can_roll() || !is_asked(group)) continue;
      std::vector<int> sizes = other_sizes(group);
      sizes.insert(sizes.begin(), size_of(group));
      for (const int size : sizes) {
        Task task{"rollout", {Disruption::rollout, {{&group, size}}}, {{&group, Property::completes}}};
        task.size = kind_of_size(group, size);
        const bool has_zones =
            absl::c_any_of(baseline_.zones(), [](const std::string& zone) { return !zone.empty(); });
        if (!group.is_daemon() && is_asked(Property::keeps_spread) &&
            ((has_zones && options_.judges_undeclared_spread) || !group.set.pod.spec.spread.empty()))
          task.questions.push_back({&group, Property::keeps_spread});
        for (const ReplicaGroup* other : unsteady_) {
          if (other != &group) task.scenario.participants.push_back({other, size_of(*other)});
        }
        add(std::move(task));
      }
    }
  }

  // Adds the tasks for one outage or drain. `base` has no participants yet. A group becomes one if it has a
  // pod on a disrupted node, is not steady or has no ready pod. Any other group keeps its pods where they
  // are, unless they are preempted, in which case verify() adds it.
  void add_disruption(const std::string& scenario_name, const Scenario& base) {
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
    add_questions({scenario_name, scenario, {}, true}, asked, bystanders);
    for (const ReplicaGroup* group : asked) {
      for (const int size : other_sizes(*group)) {
        Scenario resized = scenario;
        std::erase_if(resized.participants, [&](const ParticipantSpec& spec) { return spec.group == group; });
        resized.participants.push_back({group, size});
        add_questions({scenario_name, resized, {}, false, kind_of_size(*group, size)}, {group}, {});
      }
    }
  }

  Forecast run() && {
    run_tasks(baseline_, options_, tasks_);
    Forecast forecast;
    absl::flat_hash_map<std::string, std::size_t> order;
    for (const ReplicaGroup& group : baseline_.replica_groups())
      order.try_emplace(group.workload, group.index);
    for (Task& task : tasks_) {
      absl::c_move(task.verdicts, std::back_inserter(forecast.verdicts));
      if (task.shortfall) forecast.shortfalls.push_back(std::move(*task.shortfall));
      if (!task.exposed_bystanders.empty())
        forecast.warnings.add({}, fmt::format("a drained pod might preempt others; no run that was tried "
                                              "left a replica of {} pending, but that is not proved",
                                              some_of(task.exposed_bystanders)));
    }
    // A rollout is asked whether it completes in any case, since its spread depends on that.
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

 private:
  [[nodiscard]] bool is_asked(const ReplicaGroup& group) const {
    return !options_.is_asked || options_.is_asked(group);
  }
  [[nodiscard]] bool is_asked(Property property) const {
    return options_.properties.empty() || absl::c_linear_search(options_.properties, property);
  }
  [[nodiscard]] Size kind_of_size(const ReplicaGroup& group, int size) const {
    return size == size_of(group) ? Size::current : size == group.hpa_sizes.front() ? Size::min : Size::max;
  }
  [[nodiscard]] int size_of(const ReplicaGroup& group) const {
    return options_.replicas && group.can_scale() && is_asked(group) ? *options_.replicas
                                                                     : group.set.wanted();
  }
  // The sizes from the group's HorizontalPodAutoscaler that get verdicts beside its present size.
  [[nodiscard]] std::vector<int> other_sizes(const ReplicaGroup& group) const {
    std::vector<int> sizes;
    for (const int size : group.hpa_sizes) {
      if (!options_.replicas && group.can_scale() && size > 0 && size != size_of(group) &&
          !absl::c_linear_search(sizes, size))
        sizes.push_back(size);
    }
    return sizes;
  }

  [[nodiscard]] bool is_disrupted(const Pod& pod, const Scenario& base) const {
    const std::optional<NodeId> node = baseline_.find_node(pod.node_name);
    return node && base.nodes.contains(*node);
  }

  // Whether a replica that is still to be placed could come to be on one of the nodes.
  [[nodiscard]] bool may_use(const ReplicaGroup& group, const schedule::NodeSet& nodes) const {
    Baseline::ClusterLease lease(baseline_);
    const PodId pod =
        lease.cluster().add_pod(group.is_replaced() ? group.make(Revision::current, 0) : group.pods.front());
    return lease.scheduler().would_try(pod) &&
           lease.scheduler().filters(pod).candidate_nodes().intersects(nodes);
  }

  // Adds `after`, which has no questions yet, with those about the groups.
  void add_questions(Task after, const std::vector<const ReplicaGroup*>& replica_groups,
                     const std::vector<const ReplicaGroup*>& bystanders) {
    if (after.scenario.disruption == Disruption::outage && is_asked(Property::survives)) {
      // Survival is decided at the moment of the loss, so its scenario stops before the disruption.
      Task before = after;
      before.measures_shortfall = false;
      before.scenario.disruption = Disruption::none;
      for (const ReplicaGroup* group : replica_groups)
        before.questions.push_back({group, Property::survives});
      add(std::move(before));
    }
    for (const ReplicaGroup* group : replica_groups) {
      if (after.scenario.drains() && is_asked(Property::completes))
        after.questions.push_back({group, Property::completes});
      if (is_asked(Property::recovers)) after.questions.push_back({group, Property::recovers});
    }
    if (is_asked(Property::recovers)) {
      for (const ReplicaGroup* group : bystanders) after.questions.push_back({group, Property::recovers});
      after.bystanders = bystanders.size();
    }
    add(std::move(after));
  }

  void add(Task task) {
    task.scenario.autoscale = options_.autoscale;
    if (options_.replicas) task.size = Size::asked;
    if (!task.questions.empty()) tasks_.push_back(std::move(task));
  }

  const Baseline& baseline_;
  const ForecastOptions& options_;
  // The groups that are not steady, which take part in every scenario. They are in the order of
  // Baseline::replica_groups(), and so sorted by address.
  std::vector<const ReplicaGroup*> unsteady_;
  std::vector<Task> tasks_;
};

schedule::NodeSet named_nodes(const Baseline& baseline, const std::vector<std::string>& names) {
  schedule::NodeSet nodes;
  for (const std::string& name : names) {
    const std::optional<NodeId> node = baseline.find_node(name.starts_with("node/") ? name.substr(5) : name);
    if (!node) throw InputError("the input has no node " + name);
    nodes.insert(*node);
  }
  return nodes;
}

}  // namespace

Forecast forecast_rollouts(const Baseline& baseline, const ForecastOptions& options) {
  Forecaster forecaster(baseline, options);
  forecaster.add_rollouts();
  return std::move(forecaster).run();
}

Forecast forecast_outages(const Baseline& baseline, const std::string& zone, const std::string& node,
                          const ForecastOptions& options) {
  Forecaster forecaster(baseline, options);
  if (!node.empty()) {
    forecaster.add_disruption(node,
                              {.disruption = Disruption::outage, .nodes = named_nodes(baseline, {node})});
    return std::move(forecaster).run();
  }
  std::vector<std::string> zones = baseline.zones();
  std::erase(zones, "");
  if (zones.empty())
    throw InputError("no node has a topology.kubernetes.io/zone label; name a node with --node");
  if (!zone.empty() && !absl::c_linear_search(zones, zone))
    throw InputError(fmt::format("the input has no zone {}; it has {}", zone, fmt::join(zones, ", ")));
  for (const std::string& lost : zone.empty() ? zones : std::vector{zone}) {
    Scenario outage{.disruption = Disruption::outage, .zone = baseline.zone_index(lost)};
    for (const NodeId each : baseline.search_order())
      outage.nodes.set(each, baseline.zone_of(each) == outage.zone);
    forecaster.add_disruption(lost, outage);
  }
  return std::move(forecaster).run();
}

Forecast forecast_drain(const Baseline& baseline, const std::vector<std::string>& nodes,
                        const ForecastOptions& options) {
  Forecaster forecaster(baseline, options);
  Scenario drain{.disruption = nodes.empty() ? Disruption::drain_in_turn : Disruption::drain,
                 .nodes = named_nodes(baseline, nodes)};
  std::vector<std::string> names;
  drain.nodes.for_each([&](NodeId node) { names.push_back(baseline.node(node).name); });
  if (nodes.empty())
    absl::c_for_each(baseline.search_order(), [&](NodeId node) { drain.nodes.insert(node); });
  forecaster.add_disruption(nodes.empty() ? "all" : fmt::format("{}", fmt::join(names, ",")), drain);
  Forecast forecast = std::move(forecaster).run();
  for (const ReplicaGroup& group : baseline.replica_groups()) {
    const bool may_return = absl::c_any_of(group.pods, [&](const PodPtr& pod) {
      const std::optional<NodeId> node = baseline.find_node(pod->node_name);
      return node && drain.nodes.contains(*node) && tolerates_cordon(*pod);
    });
    if (may_return && !group.is_daemon() && group.is_replaced())
      forecast.warnings.add(group.pods.front()->source,
                            group.workload + " tolerates the cordon, so its replacement can land on the drained node again, "
                            "where kubectl drain leaves it running");
  }
  drain.nodes.for_each([&](NodeId node) {
    if (baseline.node(node).is_unreachable()) {
      forecast.warnings.add(baseline.node(node).source,
                            baseline.node(node).name +
                                " is unreachable: its evicted pods stay Terminating, and kubectl drain waits "
                                "for them unless it is given --skip-wait-for-delete-timeout");
    }
  });
  return forecast;
}

}  // namespace kubestow::simulate
