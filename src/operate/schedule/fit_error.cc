#include "operate/schedule/fit_error.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "capacity/stuck.h"

namespace kubestow::operate {
namespace {

// A preemption is allowed only if no victim has an unmodelled requirement, and the node has an IP address for
// the pod once the victims are gone.
bool may_evict_for(const capacity::ClusterFork& fork, PodId pod,
                   const schedule::PreemptionCandidate& eviction) {
  const schedule::Cluster& cluster = fork.cluster();
  return absl::c_none_of(eviction.victims,
                         [&](PodId victim) { return cluster.unmodelled(victim).has_requirement(); }) &&
         fork.has_address_after(pod, eviction);
}

std::string explained(const schedule::Diagnosis& diagnosis) {
  return fmt::format(
      "{} kubestow: {}.",
      diagnosis.message.empty() ? "No node that fits has an IP address for the pod." : diagnosis.message,
      diagnosis.blockers.empty() ? "there is no node" : schedule::details_of(diagnosis.blockers));
}

}  // namespace

FitError::FitError(capacity::ClusterFork& fork, PodId pod)
    : fork_(fork), pod_(pod), revision_(fork.cluster().revision()) {
  const schedule::Cluster& cluster = fork.cluster();
  schedule::FilterChain& filters = fork.scheduler().filters(pod);
  if (filters.prefilter_reason()) return;
  if (schedule::preemption_ineligibility(cluster, pod, filters) ==
      schedule::Ineligibility::victims_still_terminating) {
    awaited_node_ = cluster.nodes()[cluster.nominations().at(pod)].name;
    return;
  }
  if (!filters.feasible().empty() || !cluster.has_bound_pod_below(cluster.state(pod).priority)) return;
  const schedule::Preemption preemption =
      fork.scheduler().preemption(pod, [&](const schedule::PreemptionCandidate& eviction) {
        const bool is_allowed = may_evict_for(fork, pod, eviction);
        has_spared_victims_ = has_spared_victims_ || !is_allowed;
        return is_allowed;
      });
  if (!preemption.choices.empty()) preemption_candidate_ = preemption.choices.front();
}

bool FitError::also_holds_for(PodId other) const {
  return revision_ == fork_.cluster().revision() && schedule::interchangeable(fork_.cluster(), pod_, other);
}

const std::string& FitError::message() {
  if (!message_.empty()) return message_;
  message_ = explained(*capacity::diagnose_unbound(fork_, pod_));
  if (has_spared_victims_ && !preemption_candidate_)
    message_ += " Preemption would evict a pod that is not modelled, or free no address.";
  return message_;
}

}  // namespace kubestow::operate
