#include "operate/schedule/dead_end.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "capacity/stuck.h"
#include "schedule/unmodelled.h"

namespace kubestow::operate {
namespace {

// It must evict only what is modelled, and leave an address for the pod.
bool may_evict_for(const capacity::Growth& growth, PodId pod, const schedule::Eviction& eviction) {
  const schedule::Cluster& cluster = growth.cluster();
  if (absl::c_any_of(eviction.victims, [&](PodId victim) {
        return !schedule::unmodelled_requirement(cluster, victim).empty();
      }))
    return false;
  if (growth.shortage(pod, eviction.node) == network::Shortage::none) return true;
  network::AddressLedger addresses = growth.addresses();
  for (const PodId victim : eviction.victims)
    addresses.stop_pod(index_of(eviction.node), network::address_need(*cluster.pod(victim).spec));
  return addresses.shortage(index_of(eviction.node), network::address_need(*cluster.pod(pod).spec)) ==
         network::Shortage::none;
}

std::string explained(const schedule::Diagnosis& diagnosis) {
  return fmt::format(
      "{} kubestow: {}.",
      diagnosis.message.empty() ? "No node that fits has an IP address for the pod." : diagnosis.message,
      diagnosis.blockers.empty() ? "there is no node" : schedule::details_of(diagnosis.blockers));
}

}  // namespace

DeadEnd::DeadEnd(capacity::Growth& growth, PodId pod)
    : growth_(growth), pod_(pod), revision_(growth.cluster().revision()) {
  const schedule::Cluster& cluster = growth.cluster();
  schedule::FilterChain& filters = growth.scheduler().filters(pod);
  if (filters.refusal()) return;
  if (schedule::preemption_ineligibility(cluster, pod, filters) ==
      schedule::Ineligibility::victims_still_terminating) {
    awaited_node_ = cluster.nodes()[cluster.nominations().at(pod)].name;
    return;
  }
  if (!filters.feasible().empty() || !cluster.has_bound_pod_below(cluster.state(pod).priority)) return;
  const schedule::Preemption preemption =
      growth.scheduler().preemption(pod, [&](const schedule::Eviction& eviction) {
        const bool is_allowed = may_evict_for(growth, pod, eviction);
        has_spared_victims_ = has_spared_victims_ || !is_allowed;
        return is_allowed;
      });
  if (!preemption.choices.empty()) way_out_ = preemption.choices.front();
}

bool DeadEnd::also_holds_for(PodId other) const {
  return revision_ == growth_.cluster().revision() &&
         schedule::interchangeable(growth_.cluster(), pod_, other);
}

const std::string& DeadEnd::message() {
  if (!message_.empty()) return message_;
  message_ = explained(*capacity::diagnose_unbound(growth_, pod_));
  if (has_spared_victims_ && !way_out_)
    message_ += " Preemption would evict a pod that is not modelled, or free no address.";
  return message_;
}

}  // namespace kubestow::operate
