#include <absl/container/flat_hash_set.h>

#include "advise/findings/kinds.h"
#include "model/phrases.h"
#include "workload/quotas.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_replacement_refused(CheckContext& context) {
  // A workload that already lacks a pod for this reason is reported as unschedulable.
  absl::flat_hash_set<std::string> reported;
  for (const capacity::StuckPod& stuck : context.plan().pending) {
    if (stuck.pod->blocker && stuck.pod->blocker->kind <= PodBlocker::Kind::admission)
      reported.insert(stuck.pod->workload_name());
  }
  std::vector<Finding> findings;
  for (const PodTemplateRef& pod_template : context.templates()) {
    const bool is_copied = pod_template.set == nullptr;
    if (is_copied ? !pod_template.group->is_replaced()
                  : pod_template.set->wanted() == 0 || pod_template.owner->status.finished)
      continue;
    const PodBlockerPtr blocker = workload::lasting_blocker(
        is_copied ? *pod_template.group->make(simulate::Revision::current, 0) : *pod_template.example,
        context.snapshot());
    if (!blocker || !reported.insert(pod_template.workload).second) continue;
    findings.push_back({pod_template.workload, source_of_refusal(*pod_template.example, *blocker),
                        "its next pod would be refused: " + blocker->message,
                        "A pod that is evicted or lost is not replaced, and no rollout can finish.",
                        blocker->remedy.empty() ? "" : as_sentence(blocker->remedy)});
  }
  return findings;
}

}  // namespace

const FindingKind kReplacementRefused = {"replacement-refused", Severity::error,
                                         "The API server would refuse the workload's next pod",
                                         find_replacement_refused};

}  // namespace kubestow::advise
