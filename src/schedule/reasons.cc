#include "schedule/reasons.h"

#include <absl/algorithm/container.h>

#include <array>

#include "schedule/cluster.h"

namespace kubestow::schedule {
namespace {

// The arguments of one REASON in filters.def.
struct ReasonFacts {
  BlockerRule rule;
  bool resolvable;
  bool is_about_nodes;
  std::string_view text;
};

constexpr std::array kReasons = {
#define FILTER(...)
#define REASON(name, rule, ...) ReasonFacts{BlockerRule::rule, __VA_ARGS__},
#include "schedule/filters/filters.def"
};

}  // namespace

std::string_view name_of(BlockerRule rule) {
  static constexpr std::array kNames = {
      "resources", "pod-limit", "addresses", "node-selector", "taint",   "cordoned", "ports",
      "volume",    "spread",    "affinity",  "anti-affinity", "gated",   "quota",    "group-limit",
      "admission", "order",     "device",    "unmodelled",    "reported"};
  static_assert(index_of(BlockerRule::reported) + 1 == kNames.size());
  return kNames[index_of(rule)];
}

BlockerRule rule_of(PodBlocker::Kind kind) {
  using enum BlockerRule;
  static constexpr std::array kRules = {quota, admission, order, device, unmodelled, reported};
  static_assert(index_of(PodBlocker::Kind::reported) + 1 == kRules.size());
  return kRules[index_of(kind)];
}

std::string text_of(const Reason& reason, const Cluster& cluster) {
  const ReasonFacts& facts = kReasons[index_of(reason.code)];
  const Snapshot& snapshot = cluster.snapshot();
  if (reason.code == ReasonCode::volume_affinity && !snapshot.version.has(Feature::reworded_volume_affinity))
    return "node(s) had volume node affinity conflict";
  if (reason.code == ReasonCode::exclusive_claim_in_use &&
      !snapshot.version.has(Feature::reworded_exclusive_claim))
    return "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode";
  if (reason.code == ReasonCode::not_named && snapshot.version.has(Feature::names_prefilter_result))
    return "node is filtered out by the prefilter result";
  if (reason.code == ReasonCode::driver_not_installed)
    return snapshot.storage.drivers_required_on_node[reason.index] + std::string(facts.text);
  return (facts.is_about_nodes ? "node(s) " : "") + std::string(facts.text) +
         (facts.rule == BlockerRule::resources ? cluster.resources().name(reason.resource) : "");
}

std::string predicate_of(const Reason& reason, const Cluster& cluster) {
  const ReasonFacts& facts = kReasons[index_of(reason.code)];
  return facts.is_about_nodes ? " " + std::string(facts.text) : ": " + text_of(reason, cluster);
}

BlockerRule rule_of(ReasonCode code) { return kReasons[index_of(code)].rule; }

bool preemption_may_help(const Reasons& reasons) {
  return absl::c_all_of(reasons,
                        [](const Reason& reason) { return kReasons[index_of(reason.code)].resolvable; });
}

}  // namespace kubestow::schedule
