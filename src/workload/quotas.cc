#include "workload/quotas.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "model/requests.h"

namespace kubestow::workload {
namespace {

template <typename Predicate>
bool any_container(const PodSpec& spec, Predicate predicate) {
  return absl::c_any_of(spec.containers, predicate) || absl::c_any_of(spec.init_containers, predicate);
}

bool covers(const Quota& quota, const Pod& pod) {
  if (quota.ns != pod.ns) return false;
  if (quota.scopes.empty()) return true;
  const PodSpec& spec = *pod.spec;
  const auto states_some = [](const ResourceList& amounts) {
    return Quantity() < amounts.value_or("cpu") || Quantity() < amounts.value_or("memory");
  };
  const bool reserves = states_some(spec.pod_requests) || states_some(spec.pod_limits) ||
                        any_container(spec, [&](const Container& container) {
                          return states_some(container.requests) || states_some(container.limits);
                        });
  Labels scopes = {{reserves ? "NotBestEffort" : "BestEffort", ""},
                   {spec.has_deadline ? "Terminating" : "NotTerminating", ""}};
  if (!spec.priority_class.empty()) scopes.set("PriorityClass", spec.priority_class);
  for (const AffinityTerm& term : spec.affinity) {
    if (!term.namespaces.empty() || term.namespace_selector) scopes.set("CrossNamespacePodAffinity", "");
  }
  return quota.scopes.matches(scopes);
}

// A key of a quota's `hard` list, such as "limits.cpu", split into the resource and whether limits count.
struct Tracked {
  bool limit = false;
  std::string_view resource;

  explicit Tracked(std::string_view name) : limit(name.starts_with("limits.")), resource(name) {
    if (limit || name.starts_with("requests.")) resource.remove_prefix(name.find('.') + 1);
  }
};

// A quota on cpu or memory refuses a pod with a container that does not state that amount.
PodBlockerPtr missing_amounts(const PodSpec& spec, const Quota& quota) {
  if (!spec.pod_requests.empty()) return nullptr;
  std::vector<std::string> faults;
  std::set<std::string> fields;
  std::set<std::string> owners;
  for (const auto& [name, most] : quota.hard) {
    const Tracked tracked(name);
    if (tracked.resource != "cpu" && tracked.resource != "memory") continue;
    std::set<std::string> names;
    for (const auto* list : {&spec.containers, &spec.init_containers}) {
      for (const Container& container : *list) {
        if ((tracked.limit ? container.limits : container.requests).contains(tracked.resource)) continue;
        names.insert(container.name);
        owners.insert((list == &spec.containers ? "container " : "init container ") + container.name);
        fields.insert(fmt::format("{}.{}", tracked.limit ? "limits" : "requests", tracked.resource));
      }
    }
    if (!names.empty()) faults.push_back(fmt::format("{} for: {}", name, fmt::join(names, ",")));
  }
  if (faults.empty()) return nullptr;
  return make_blocker(PodBlocker::Kind::quota,
                      fmt::format("failed quota: {}: must specify {}", quota.name, fmt::join(faults, "; ")),
                      fmt::format("set {} on {}, or give the namespace {} a LimitRange with defaults",
                                  fmt::join(fields, " and "), fmt::join(owners, " and "), quota.ns));
}

// These two functions add an object to a list whose keys are those of a quota.
void add_usage(const PodSpec& spec, ResourceList& usage) {
  for (const auto& [name, amount] : pod_requests(spec)) {
    usage["requests." + name] += amount;
    if (!is_extended_resource(name)) usage[name] += amount;
  }
  for (const auto& [name, amount] : pod_limits(spec)) {
    if (name == "cpu" || name == "memory" || name == "ephemeral-storage") usage["limits." + name] += amount;
  }
  for (const char* count : {"pods", "count/pods"}) usage[count] += Quantity::units(1);
}

void add_usage(const VolumeClaim& claim, ResourceList& usage) {
  usage["count/persistentvolumeclaims"] += Quantity::units(1);
  for (const std::string& prefix :
       {std::string(), claim.traits.storage_class.value_or("") + ".storageclass.storage.k8s.io/"}) {
    usage[prefix + "persistentvolumeclaims"] += Quantity::units(1);
    usage[prefix + "requests.storage"] += Quantity::units(claim.traits.size.in_units());
  }
}

QuotaUse in_order_of(const Quota& quota, const ResourceList& usage) {
  QuotaUse amounts;
  for (const auto& [name, most] : quota.hard) amounts.push_back(usage.value_or(name).in_thousandths());
  return amounts;
}

// The quotas of each namespace, with their use.
using QuotaAccounts = std::map<std::string, std::vector<std::pair<Quota*, QuotaUse>>>;

QuotaAccounts accounts_of(Snapshot& snapshot) {
  QuotaAccounts accounts;
  for (Quota& quota : snapshot.quotas) accounts[quota.ns].emplace_back(&quota, current_use(quota));
  return accounts;
}

// Charges the pod to its namespace's quotas, or gives it a blocker.
void admit_to_quotas(Pod& pod, QuotaAccounts& accounts) {
  auto& quotas = accounts[pod.ns];
  for (const auto& [quota, used] : quotas) {
    if (!pod.blocker) pod.blocker = quota_blocker(pod, *quota, used);
  }
  if (!pod.blocker) {
    for (auto& [quota, used] : quotas) add_charge(used, charge_of(pod, *quota), 1);
  }
}

// The larger figure is kept, because a quota's status also counts objects that the input leaves out.
void raise_used(const QuotaAccounts& accounts) {
  for (const auto& [ns, quotas] : accounts) {
    for (const auto& [quota, used] : quotas) {
      auto amount = used.begin();
      for (const auto& [name, most] : quota->hard)
        raise_to(quota->used, {{name, Quantity::thousandths(*amount++)}});
    }
  }
}

}  // namespace

QuotaUse current_use(const Quota& quota) { return in_order_of(quota, quota.used); }

QuotaUse charge_of(const Pod& pod, const Quota& quota) {
  ResourceList usage;
  if (covers(quota, pod)) add_usage(*pod.spec, usage);
  // A quota with a scope covers no claim.
  for (const ClaimUse& use : pod.claims) {
    if (use.created_from && quota.ns == pod.ns && quota.scopes.empty() && !quota.claims.contains(use.name))
      add_usage(*use.created_from, usage);
  }
  return in_order_of(quota, usage);
}

QuotaUse object_charge_of(const Pod& pod, const Quota& quota) {
  return in_order_of(quota, {{"count/pods", Quantity::units(covers(quota, pod) ? 1 : 0)}});
}

void add_charge(QuotaUse& total, const QuotaUse& charge, int times) {
  for (std::size_t index = 0; index < total.size(); ++index) {
    const absl::int128 sum = absl::int128(charge[index]) * times + total[index];
    total[index] =
        static_cast<std::int64_t>(std::min<absl::int128>(sum, std::numeric_limits<std::int64_t>::max()));
  }
}

PodBlockerPtr quota_blocker(const Pod& pod, const Quota& quota, const QuotaUse& used) {
  if (!covers(quota, pod)) return nullptr;
  if (PodBlockerPtr blocker = missing_amounts(*pod.spec, quota)) return blocker;
  std::vector<std::string> exceeded;
  const QuotaUse charge = charge_of(pod, quota);
  std::array<std::vector<std::string>, 3> columns;
  std::size_t index = 0;
  for (const auto& [name, most] : quota.hard) {
    const std::array amounts = {charge[index], used[index], most.in_thousandths()};
    ++index;
    if (amounts[0] == 0 || amounts[0] <= amounts[2] - amounts[1]) continue;
    exceeded.push_back(name);
    for (std::size_t column = 0; column < columns.size(); ++column)
      columns[column].push_back(name + "=" + to_text(Quantity::thousandths(amounts[column])));
  }
  if (exceeded.empty()) return nullptr;
  return make_blocker(
      PodBlocker::Kind::quota,
      fmt::format("exceeded quota: {}, requested: {}, used: {}, limited: {}", quota.name,
                  fmt::join(columns[0], ","), fmt::join(columns[1], ","), fmt::join(columns[2], ",")),
      fmt::format("raise {} in ResourceQuota {}/{}", fmt::join(exceeded, " and "), quota.ns, quota.name));
}

PodBlockerPtr quota_blocker(const Pod& pod, const Snapshot& snapshot) {
  for (const Quota& quota : snapshot.quotas) {
    if (quota.ns != pod.ns) continue;
    if (PodBlockerPtr blocker = quota_blocker(pod, quota, current_use(quota))) return blocker;
  }
  return nullptr;
}

PodBlockerPtr lasting_blocker(const Pod& pod, const Snapshot& snapshot) {
  PodBlockerPtr blocker = pod.blocker;
  for (const Quota& quota : snapshot.quotas) {
    if (!blocker && quota.ns == pod.ns) blocker = quota_blocker(pod, quota, in_order_of(quota, {}));
  }
  return blocker;
}

void measure_quotas(Snapshot& snapshot) {
  if (snapshot.quotas.empty()) return;
  QuotaAccounts accounts = accounts_of(snapshot);
  for (auto& [ns, quotas] : accounts) {
    for (auto& [quota, used] : quotas) absl::c_fill(used, 0);
  }
  // A generic ephemeral volume goes with its pod, so its claim is charged to the pod.
  std::set<std::string> ephemeral;
  for (const auto& pod : snapshot.pods) {
    for (const ClaimUse& use : pod->claims) {
      if (use.created_from && uses_quota(*pod)) ephemeral.insert(pod->ns + "/" + use.name);
    }
  }
  for (const VolumeClaim& claim : snapshot.storage.claims) {
    if (ephemeral.contains(claim.ns + "/" + claim.name)) continue;
    for (auto& [quota, used] : accounts[claim.ns]) {
      if (!quota->scopes.empty()) continue;
      quota->claims.insert(claim.name);
      ResourceList usage;
      add_usage(claim, usage);
      add_charge(used, in_order_of(*quota, usage), 1);
    }
  }
  for (const auto& pod : snapshot.pods) {
    for (auto& [quota, used] : accounts[pod->ns]) {
      if (pod->status.finished()) add_charge(used, object_charge_of(*pod, *quota), 1);
      if (uses_quota(*pod) && !pod->is_only_written()) add_charge(used, charge_of(*pod, *quota), 1);
    }
  }
  raise_used(accounts);
  accounts = accounts_of(snapshot);
  for (const auto& pod : snapshot.pods) {
    if (pod->is_only_written()) admit_to_quotas(*pod, accounts);
  }
  raise_used(accounts);
}

void apply_quotas(Snapshot& snapshot) {
  if (snapshot.quotas.empty()) return;
  QuotaAccounts accounts = accounts_of(snapshot);
  for (const auto& pod : snapshot.pods) {
    if (pod->synthetic) admit_to_quotas(*pod, accounts);
  }
}

}  // namespace kubestow::workload
