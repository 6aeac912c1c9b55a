#include "schedule/rejection.h"

#include <absl/algorithm/container.h>

#include <array>

namespace kubestow {
namespace {

struct ReasonFacts {
  Rule rule;
  bool resolvable;
  std::string_view text;
};

// In the order of the enum.
constexpr std::array<ReasonFacts, 21> kReasons = {{
    {Rule::node_selector, false, "node(s) didn't satisfy plugin(s) [NodeAffinity]"},
    {Rule::cordoned, false, "node(s) were unschedulable"},
    {Rule::taint, false, "node(s) had untolerated taint(s)"},
    {Rule::node_selector, false, "node(s) didn't match scheduler-enforced node affinity"},
    {Rule::node_selector, false, "node(s) didn't match Pod's node affinity/selector"},
    {Rule::ports, true, "node(s) didn't have free ports for the requested pod ports"},
    {Rule::pod_limit, true, "Too many pods"},
    {Rule::resources, true, "Insufficient "},
    {Rule::resources, false, "Insufficient "},
    {Rule::volume, true, "node(s) had no available disk"},
    {Rule::volume, true,
     "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by "
     "another pod"},
    {Rule::volume, true, "node(s) exceed max volume count"},
    {Rule::volume, false, "node(s) didn't match PersistentVolume's node affinity"},
    {Rule::volume, false, "node(s) didn't find available persistent volumes to bind"},
    {Rule::volume, false, "node(s) did not have enough free storage"},
    {Rule::volume, false, "node(s) had no available volume zone"},
    {Rule::spread, false, "node(s) didn't match pod topology spread constraints (missing required label)"},
    {Rule::spread, true, "node(s) didn't match pod topology spread constraints"},
    {Rule::affinity, false, "node(s) didn't match pod affinity rules"},
    {Rule::anti_affinity, true, "node(s) didn't match pod anti-affinity rules"},
    {Rule::anti_affinity, true, "node(s) didn't satisfy existing pods anti-affinity rules"},
}};
static_assert(index_of(Reason::repelled_by_bound_pod) + 1 == kReasons.size());

}  // namespace

std::string_view name_of(Rule rule) {
  static constexpr std::array kNames = {
      "resources", "pod-limit", "addresses", "node-selector", "taint", "cordoned", "ports",
      "volume",    "spread",    "affinity",  "anti-affinity", "gated", "quota",    "group-limit"};
  static_assert(index_of(Rule::group_limit) + 1 == kNames.size());
  return kNames[index_of(rule)];
}

std::string text_of(const Cause& cause, const ResourceTable& resources) {
  const ReasonFacts& facts = kReasons[index_of(cause.reason)];
  return std::string(facts.text) + (facts.rule == Rule::resources ? resources.name(cause.resource) : "");
}

Rule rule_of(Reason reason) { return kReasons[index_of(reason)].rule; }

bool preemption_may_help(const Rejection& rejection) {
  return absl::c_all_of(rejection,
                        [](const Cause& cause) { return kReasons[index_of(cause.reason)].resolvable; });
}

}  // namespace kubestow
