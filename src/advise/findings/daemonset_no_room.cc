#include <fmt/format.h>

#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

bool is_crowded_out(const capacity::StuckPod& stuck) {
  return stuck.pod->is_daemon() && !stuck.diagnosis->message.empty() && !stuck.pod->spec->gated;
}

std::vector<Finding> find_daemonset_no_room(CheckContext& context) {
  std::vector<Finding> findings;
  for (const auto& [stuck, count] : context.stuck_workloads(is_crowded_out)) {
    findings.push_back(
        {stuck.pod->workload_name(), stuck.pod->source,
         fmt::format("its pod does not fit on {}{}: {}", stuck.pod->pinned_node,
                     count > 1 ? fmt::format(", nor on {} more", count - 1) : "",
                     schedule::details_of(stuck.diagnosis->blockers)),
         "The node runs without it. Another node will not help, as the pod is tied to this one.",
         "Give it a priority that lets it preempt, such as system-node-critical, or move a pod away."});
    for (const schedule::Blocker& blocker : stuck.diagnosis->blockers) {
      if (blocker.source.file) findings.back().source = blocker.source;
    }
  }
  return findings;
}

}  // namespace

const FindingKind kDaemonsetNoRoom = {"daemonset-no-room", Severity::warning,
                                      "A DaemonSet pod does not fit on its node", find_daemonset_no_room};

}  // namespace kubestow::advise
