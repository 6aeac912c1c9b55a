#include "workload/operators.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

namespace kubestow::workload {
namespace {

// Puts the holder's template in the place of the set's, which has only what its operator adds.
void take_template(PodSet& set, PodTemplate pod, const Workload& holder) {
  pod.labels.override_with(set.pod.labels);
  absl::c_copy(set.pod.spec.affinity, std::back_inserter(pod.spec.affinity));
  if (!set.pod.spec.containers.empty()) pod.spec.containers = set.pod.spec.containers;
  set.pod = std::move(pod);
  set.template_source = holder.source;
}

void inherit_defaults(PodSet& set, const Workload& holder, const SharedTemplate& shared) {
  if (!set.template_ref.has_own_rules) take_template(set, shared.pod, holder);
  Container& main = set.pod.spec.containers.front();
  if (main.requests.empty() && main.limits.empty()) main = shared.pod.spec.containers.front();
  if (!shared.required_label.empty())
    set.pod.spec.node_affinity.require({shared.required_label, Operator::exists, {}});
}

void borrow_template(PodSet& set, Workload& holder) {
  PodSet& source = holder.sets.front();
  if (source.earlier_pod) {
    PodSet earlier = set;
    take_template(earlier, *source.earlier_pod, holder);
    set.earlier_pod = std::move(earlier.pod);
  }
  take_template(set, source.pod, holder);
  if (set.selector.empty()) set.selector = source.selector;
  set.paths = {source.paths.pod_metadata, source.paths.pod_spec, set.paths.rolling_update,
               holder.full_name()};
  if (set.template_ref.scales_it_down && !holder.stored) source.replicas = 0;
}

void resolve_template_refs(Snapshot& snapshot) {
  absl::flat_hash_map<std::string, Workload*> workloads;
  for (Workload& workload : snapshot.workloads) workloads[workload.full_name()] = &workload;
  for (Workload& workload : snapshot.workloads) {
    if (workload.sets.size() != 1 || workload.sets[0].template_ref.workload.empty()) continue;
    PodSet& set = workload.sets[0];
    Workload* holder = workloads[set.template_ref.workload];
    if (holder != nullptr && holder->shared_template && set.kept_by_operator) {
      inherit_defaults(set, *holder, *holder->shared_template);
    } else if (holder != nullptr && !holder->custom) {
      borrow_template(set, *holder);
    } else {
      const bool has_pods = !set.pod.spec.containers.empty();
      snapshot.warnings.add(workload.source, fmt::format("{} refers to {}, which is not in the input, so {}",
                                                         workload.full_name(), set.template_ref.workload,
                                                         has_pods ? "its pods lack what they inherit"
                                                                  : "its pods are not planned"));
      if (!has_pods) workload.sets.clear();
    }
  }
}

// A resource that is stored has its budgets in the cluster, if its operator makes any. For one that is not,
// they take the place of those that an earlier version of it had.
void add_budgets_of_operators(Snapshot& snapshot) {
  absl::flat_hash_map<std::string, std::size_t> positions;
  for (const DisruptionBudget& budget : snapshot.budgets)
    positions.emplace(budget.full_name(), positions.size());
  for (const Workload& workload : snapshot.workloads) {
    for (const DisruptionBudget& budget : workload.budgets) {
      const auto position = positions.find(budget.full_name());
      if (position == positions.end()) {
        if (!workload.stored) snapshot.budgets.push_back(budget);
      } else if (DisruptionBudget& given = snapshot.budgets[position->second];
                 given.selector == budget.selector) {
        given.operator_remedy = budget.operator_remedy;
      }
    }
  }
}

// Returns the CloudNativePG cluster whose instances of this role the budget covers, or an empty string.
std::string postgres_cluster_of(const DisruptionBudget& budget, const char* role) {
  if (!budget.selector || budget.selector->requirements.size() != 2) return "";
  std::string cluster;
  bool has_role = false;
  for (const auto& [key, op, values] : budget.selector->requirements) {
    if (op != Operator::in || values.size() != 1) return "";
    if (key == label::kPostgresCluster) cluster = values[0];
    has_role = has_role || (key == label::kPostgresRole && values[0] == role);
  }
  return has_role ? cluster : "";
}

// CloudNativePG has a budget that never lets the primary go, and one that lets one replica go at a time. When
// the primary's node is cordoned and all instances are ready, it promotes a replica, and the former primary
// falls under the second budget. To a drain, the two are therefore one budget over all instances, which
// allows one eviction unless there is no other instance.
void join_postgres_budgets(Snapshot& snapshot) {
  absl::flat_hash_map<std::string, int> instances;
  for (const auto& pod : snapshot.pods) {
    if (const std::string* cluster = pod->labels->find(label::kPostgresCluster);
        cluster != nullptr && pod->active() && pod->labels->contains(label::kPostgresRole))
      ++instances[pod->ns + "/" + *cluster];
  }
  for (const Workload& workload : snapshot.workloads) {
    if (workload.api_version.starts_with("postgresql.cnpg.io/") && workload.kind == "Cluster")
      instances[workload.ns + "/" + workload.name] = workload.sets.at(0).wanted();
  }
  absl::flat_hash_set<std::string> joined;
  for (DisruptionBudget& budget : snapshot.budgets) {
    const std::string cluster = postgres_cluster_of(budget, "primary");
    const int count = cluster.empty() ? 0 : instances[budget.ns + "/" + cluster];
    if (count == 0 || budget.min_available != CountOrPercent{1}) continue;
    joined.insert(budget.ns + "/" + cluster);
    budget = {
        .ns = budget.ns,
        .name = budget.name,
        .selector = Selector{{{std::string(label::kPostgresCluster), Operator::in, {cluster}},
                              {std::string(label::kPostgresRole), Operator::exists, {}}}},
        .min_available = CountOrPercent{std::max(1, count - 1)},
        .source = budget.source,
        .operator_remedy = "Add an instance for the primary to switch over to, or set enablePDB: false.",
        .needs_cordon = budget.selector};
  }
  std::erase_if(snapshot.budgets, [&](const DisruptionBudget& budget) {
    return joined.contains(budget.ns + "/" + postgres_cluster_of(budget, "replica"));
  });
}

}  // namespace

void apply_operators(Snapshot& snapshot) {
  resolve_template_refs(snapshot);
  add_budgets_of_operators(snapshot);
  if (absl::c_any_of(snapshot.budgets, [](const DisruptionBudget& budget) {
        return !postgres_cluster_of(budget, "primary").empty();
      }))
    join_postgres_budgets(snapshot);
}

}  // namespace kubestow::workload
