#include "schedule/rejection.h"

#include <absl/algorithm/container.h>

#include <array>

namespace kubestow::schedule {
namespace {

struct ReasonFacts {
  Rule rule;
  bool resolvable;
  std::string_view text;
};

constexpr std::array kReasons = {
#define FILTER(add)
#define REASON(name, rule, resolvable, text) ReasonFacts{Rule::rule, resolvable, text},
#include "schedule/filters/filters.def"
};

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

}  // namespace kubestow::schedule
