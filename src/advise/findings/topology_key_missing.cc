#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <set>

#include "advise/findings/kinds.h"
#include "model/spelling.h"

namespace kubestow::advise {
namespace {

Edit write_topology_key(const PodTemplateRef& pod_template, const StatedRule& rule, const std::string& key) {
  return edit_pod_spec(pod_template.spec_location(), "write " + key,
                       [key, pointer = Json::json_pointer(rule.pointer + "/topologyKey")](Json& spec) {
                         if (spec.contains(pointer)) spec[pointer] = key;
                       });
}

// Returns the label keys of the nodes, present or in a node group, that the pod's node selector and required
// node affinity admit.
std::set<std::string_view> keys_within_reach(const simulate::Baseline& baseline, const PodSpec& spec) {
  const auto eligibility =
      workload::NodeEligibility::for_scheduler(spec, baseline.snapshot().profile_for(spec));
  std::set<std::string_view> keys;
  const auto add = [&](const Node& node) {
    if (!eligibility.selects(node)) return false;
    for (const auto& [key, value] : node.labels) keys.insert(key);
    return true;
  };
  for (const auto& node : baseline.snapshot().nodes) add(*node);
  for (const capacity::Offering& offering : baseline.catalog().offerings) {
    if (add(offering.prototype)) keys.insert(offering.hostname_keys.begin(), offering.hostname_keys.end());
  }
  // An assumed node has every key that a rule names, but no real one has a misspelling of a standard key.
  static constexpr std::array kStandard = {label::kZone, label::kRegion, label::kHostname};
  for (const std::string_view key :
       baseline.snapshot().has_assumed_nodes() ? keys : std::set<std::string_view>{}) {
    const std::string_view meant = nearest_spelling(key, kStandard);
    if (meant.empty() || absl::c_linear_search(kStandard, key)) continue;
    keys.erase(key);
    keys.insert(meant);
  }
  return keys;
}

std::string_view likely_meant(const std::string& key, const std::set<std::string_view>& keys) {
  const std::string_view spelling = nearest_spelling(key, std::vector(keys.begin(), keys.end()));
  if (!spelling.empty()) return spelling;
  for (const std::string_view usual : {label::kZone, label::kRegion, label::kHostname}) {
    if (key.ends_with(usual.substr(usual.rfind('/') + 1)) && keys.contains(usual)) return usual;
  }
  return "";
}

bool blocks_without_key(const StatedRule& rule) {
  return rule.hard && rule.kind != StatedRule::Kind::anti_affinity;
}

std::vector<Finding> find_topology_key_missing(CheckContext& context) {
  std::vector<Finding> findings;
  absl::flat_hash_map<std::pair<NodeSelector, std::string>, std::set<std::string_view>> by_selector;
  for (const PodTemplateRef& pod_template : context.templates()) {
    if (pod_template.rules.empty()) continue;
    const auto [entry, is_new] =
        by_selector.try_emplace(std::pair(pod_template.written().required_nodes().value_or(NodeSelector{}),
                                          pod_template.written().scheduler_name));
    if (is_new) entry->second = keys_within_reach(context.baseline(), pod_template.written());
    const std::set<std::string_view>& keys = entry->second;
    for (const StatedRule& rule : pod_template.rules) {
      if (keys.empty() || keys.contains(rule.topology_key)) continue;
      const std::string meant(likely_meant(rule.topology_key, keys));
      findings.push_back(
          {.workload = pod_template.workload,
           .source =
               pod_template.source_of(rule.kind == StatedRule::Kind::spread ? PlacementField::spread_key
                                                                            : PlacementField::affinity_key,
                                      rule.topology_key, rule.source),
           .message = fmt::format("no node that the pods may use has the label {}{}", rule.topology_key,
                                  meant.empty() ? "" : "; they have " + meant),
           .consequence = blocks_without_key(rule) ? "No node passes the rule, so the pods stay pending."
                                                   : "The rule does nothing.",
           .advice = meant.empty() ? "Label the nodes, or use a key that they have." : "Use " + meant + ".",
           .rule = rule.description(),
           .is_about_separation = rule.separates() && !blocks_without_key(rule)});
      if (pod_template.set != nullptr && !meant.empty())
        findings.back().edits.push_back(write_topology_key(pod_template, rule, meant));
    }
  }
  return findings;
}

}  // namespace

const FindingKind kTopologyKeyMissing = {"topology-key-missing", Severity::error,
                                         "No eligible node has a rule's topology key",
                                         find_topology_key_missing};

}  // namespace kubestow::advise
