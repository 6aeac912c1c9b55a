#include "schedule/reasons.h"

#include <absl/algorithm/container.h>

#include <array>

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
#define FILTER(make)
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

std::string text_of(const Reason& reason, const ResourceTable& resources) {
  const ReasonFacts& facts = kReasons[index_of(reason.code)];
  return (facts.is_about_nodes ? "node(s) " : "") + std::string(facts.text) +
         (facts.rule == BlockerRule::resources ? resources.name(reason.resource) : "");
}

std::string predicate_of(const Reason& reason, const ResourceTable& resources) {
  const ReasonFacts& facts = kReasons[index_of(reason.code)];
  return facts.is_about_nodes ? " " + std::string(facts.text) : ": " + text_of(reason, resources);
}

BlockerRule rule_of(ReasonCode code) { return kReasons[index_of(code)].rule; }

bool preemption_may_help(const Reasons& reasons) {
  return absl::c_all_of(reasons,
                        [](const Reason& reason) { return kReasons[index_of(reason.code)].resolvable; });
}

}  // namespace kubestow::schedule
