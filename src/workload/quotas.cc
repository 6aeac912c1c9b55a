#include "workload/quotas.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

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
  const ResourceList requests = pod_requests(spec);
  const bool reserves = Quantity() < requests.value_or("cpu") || Quantity() < requests.value_or("memory");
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

// A quota on cpu or memory refuses a pod with a container that does not state that amount. This returns the
// quota's keys that the pod leaves out, joined by commas.
std::string missing_amounts(const PodSpec& spec, const Quota& quota) {
  std::vector<std::string_view> missing;
  for (const auto& [name, most] : quota.hard) {
    const Tracked tracked(name);
    const auto omits = [&](const Container& container) {
      return !(tracked.limit ? container.limits : container.requests).contains(tracked.resource);
    };
    if ((tracked.resource == "cpu" || tracked.resource == "memory") && spec.pod_requests.empty() &&
        any_container(spec, omits)) {
      missing.push_back(name);
    }
  }
  return fmt::format("{}", fmt::join(missing, ","));
}

}  // namespace

QuotaUse current_use(const Quota& quota) {
  QuotaUse used;
  for (const auto& [name, most] : quota.hard) used.push_back(quota.used.value_or(name).in_thousandths());
  return used;
}

QuotaUse charge_of(const Pod& pod, const Quota& quota) {
  ResourceList requests;
  ResourceList limits;
  if (covers(quota, pod)) {
    requests = pod_requests(*pod.spec);
    limits = pod_limits(*pod.spec);
    for (const char* count : {"pods", "count/pods"}) requests.set(count, Quantity::units(1));
  }
  QuotaUse charge;
  for (const auto& [name, most] : quota.hard) {
    const Tracked tracked(name);
    charge.push_back((tracked.limit ? limits : requests).value_or(tracked.resource).in_thousandths());
  }
  return charge;
}

void add_charge(QuotaUse& total, const QuotaUse& charge, int times) {
  for (std::size_t index = 0; index < total.size(); ++index) {
    const absl::int128 sum = absl::int128(charge[index]) * times + total[index];
    total[index] =
        static_cast<std::int64_t>(std::min<absl::int128>(sum, std::numeric_limits<std::int64_t>::max()));
  }
}

std::string quota_blocker(const Pod& pod, const Quota& quota, const QuotaUse& used) {
  if (!covers(quota, pod)) return "";
  if (const std::string missing = missing_amounts(*pod.spec, quota); !missing.empty())
    return fmt::format("failed quota: {}: must specify {}", quota.name, missing);
  const QuotaUse charge = charge_of(pod, quota);
  std::array<std::vector<std::string>, 3> columns;
  std::size_t index = 0;
  for (const auto& [name, most] : quota.hard) {
    const std::array amounts = {charge[index], used[index], most.in_thousandths()};
    ++index;
    if (amounts[0] == 0 || amounts[0] <= amounts[2] - amounts[1]) continue;
    for (std::size_t column = 0; column < columns.size(); ++column)
      columns[column].push_back(name + "=" + to_text(Quantity::thousandths(amounts[column])));
  }
  if (columns[0].empty()) return "";
  return fmt::format("exceeded quota: {}, requested: {}, used: {}, limited: {}", quota.name,
                     fmt::join(columns[0], ","), fmt::join(columns[1], ","), fmt::join(columns[2], ","));
}

void apply_quotas(Snapshot& snapshot) {
  if (snapshot.quotas.empty()) return;
  std::map<std::string, std::vector<std::pair<Quota*, QuotaUse>>> by_namespace;
  for (Quota& quota : snapshot.quotas)
    by_namespace[quota.ns].emplace_back(&quota, QuotaUse(current_use(quota).size()));
  for (const auto& pod : snapshot.pods) {
    if (pod->synthetic || !pod->active()) continue;
    for (auto& [quota, used] : by_namespace[pod->ns]) add_charge(used, charge_of(*pod, *quota), 1);
  }
  for (auto& [ns, quotas] : by_namespace) {
    for (auto& [quota, used] : quotas) {
      auto amount = used.begin();
      // The larger figure is kept, because the quota's status also counts pods that the input leaves out.
      for (const auto& [name, most] : quota->hard)
        raise_to(quota->used, {{name, Quantity::thousandths(*amount++)}});
      used = current_use(*quota);
    }
  }
  for (const auto& pod : snapshot.pods) {
    if (!pod->synthetic) continue;
    auto& quotas = by_namespace[pod->ns];
    for (const auto& [quota, used] : quotas) {
      if (std::string refusal = quota_blocker(*pod, *quota, used); !refusal.empty())
        pod->quota_blocker = std::make_shared<const std::string>(std::move(refusal));
    }
    if (pod->quota_blocker) continue;
    for (auto& [quota, used] : quotas) add_charge(used, charge_of(*pod, *quota), 1);
  }
}

}  // namespace kubestow::workload
