#include <absl/algorithm/container.h>
#include <absl/cleanup/cleanup.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <atomic>

#include "advise/check.h"
#include "manifest/object_type.h"
#include "manifest/workloads.h"
#include "operate/webhook/admission_review.h"
#include "workload/prepare.h"

namespace kubestow::operate {
namespace {

// Formats a finding as a short line of printable ASCII. The API server drops a warning that has a control
// character, and truncates all warnings once they exceed 4,096 characters together.
std::string as_warning(const advise::Finding& finding) {
  constexpr std::size_t kLongest = 600;
  std::string text =
      fmt::format("kubestow {} [{}] {}: {}. {}", name_of(finding.severity.value_or(advise::Severity::note)),
                  finding.code, finding.workload, finding.message, finding.advice);
  absl::c_replace_if(
      text, [](char letter) { return letter < ' ' || letter > '~'; }, ' ');
  return text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
}

// The workloads that have a pod which the named PodDisruptionBudget covers. The budget's findings can only be
// about these.
absl::flat_hash_set<std::string> covered_workloads(const Snapshot& snapshot, const std::string& budget_name) {
  absl::flat_hash_set<std::string> workloads;
  for (const DisruptionBudget& budget : snapshot.budgets) {
    if (budget.full_name() != budget_name) continue;
    for (const auto& pod : snapshot.pods) {
      if (budget.covers(*pod)) workloads.insert(pod->workload_name());
    }
  }
  return workloads;
}

}  // namespace

AdmissionResponse warn_of_findings(const Services& services, manifest::Value request) {
  const manifest::Value object = request["object"];
  if (!object || manifest::read_controller(object["metadata"]["ownerReferences"]) ||
      (request["oldObject"] && manifest::same_json(manifest::as_json(object["spec"]),
                                                   manifest::as_json(request["oldObject"]["spec"]))))
    return {};
  const manifest::ObjectType type(object["apiVersion"].text(), object["kind"].text());
  const bool is_budget = type.group == "policy" && type.kind == "PodDisruptionBudget";
  manifest::Loader loader = services.cache.loader(manifest::Loader::Purpose::review);
  if (!is_budget && !manifest::is_built_in_workload(type.group, type.kind) &&
      loader.kinds().find(type.group, type.kind) == nullptr)
    return {};
  if (const std::string trouble = services.cache.why_stale(); !trouble.empty())
    throw kube::RemoteError(trouble);

  // Each check copies the cluster. Many checks at once would use up the memory, and the server threads that
  // the mutating webhook needs for new pods.
  static std::atomic<int> checks = 0;
  const absl::Cleanup count_out = [] { --checks; };
  constexpr int kMostChecks = 2;
  constexpr int kMostReplicas = 10'000;
  if (++checks > kMostChecks) return {.warnings = {"kubestow was too busy to check this object"}};
  const std::string text = manifest::json_text(manifest::as_json(object));
  for (const Workload& workload : loader.read_alone(text, "<request>").workloads) {
    if (absl::c_any_of(workload.sets, [](const PodSet& set) { return set.wanted() > kMostReplicas; }))
      return {.warnings = {"kubestow does not check a workload of more than 10,000 replicas on admission"}};
  }

  services.cache.load_into(loader);
  loader.load_text(text, "<request>");
  const Snapshot snapshot = workload::prepare(services.cache.with_pods(loader), {});
  const std::string name = fmt::format("{}/{}", type.kind, key_of(object));
  absl::flat_hash_set<std::string> asked = covered_workloads(snapshot, name);
  asked.insert(name);
  advise::CheckContext context(snapshot, {.shortens_traces = false},
                               [&](const std::string& workload) { return asked.contains(workload); });
  AdmissionResponse response;
  for (const advise::Finding& finding : advise::check(context).findings) {
    if (!is_budget || absl::c_linear_search(finding.budgets, name))
      response.warnings.push_back(as_warning(finding));
  }
  return response;
}

}  // namespace kubestow::operate
