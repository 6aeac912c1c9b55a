#include "manifest/placement_rules.h"

#include "manifest/fields.h"

namespace kubestow::manifest {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

AffinityTerm read_term(Value term, bool anti, int weight, FieldLines& lines, Warnings& warnings) {
  term.warn_of_unknown_fields({"labelSelector", "topologyKey", "namespaces", "namespaceSelector",
                               "matchLabelKeys", "mismatchLabelKeys"},
                              warnings);
  const Value selector = term["labelSelector"];
  lines.add(PlacementField::affinity_term, term.line());
  lines.add(PlacementField::affinity_selector, selector.line());
  if (const Value key = term["topologyKey"]; key.line() != term.line())
    lines.add(PlacementField::affinity_key, key.text(), key.line());
  return {.anti = anti,
          .weight = weight,
          .topology_key = term["topologyKey"].required_string(),
          .selector = read_selector(selector, warnings),
          .namespaces = term["namespaces"].strings(),
          .namespace_selector = read_selector(term["namespaceSelector"], warnings),
          .match_label_keys = term["matchLabelKeys"].strings(),
          .mismatch_label_keys = term["mismatchLabelKeys"].strings()};
}

bool is_honored(Value policy, bool by_default) {
  return policy.choice<bool>({{"", by_default}, {"Honor", true}, {"Ignore", false}});
}

}  // namespace

NodeAffinity read_node_affinity(Value affinity, Warnings& warnings) {
  affinity.warn_of_unknown_fields({kRequired, kPreferred}, warnings);
  return {read_node_selector(affinity[kRequired], warnings), affinity[kPreferred].map_items([&](Value term) {
            term.warn_of_unknown_fields({"weight", "preference"}, warnings);
            return PreferredNodes{term["weight"].required_integer(1, 100),
                                  {{read_node_selector_term(term["preference"], warnings)}}};
          })};
}

std::vector<AffinityTerm> read_pod_affinity(Value affinity, FieldLines& lines, Warnings& warnings) {
  return read_pod_affinity(affinity["podAffinity"], affinity["podAntiAffinity"], lines, warnings);
}

std::vector<AffinityTerm> read_pod_affinity(Value attracting, Value repelling, FieldLines& lines,
                                            Warnings& warnings) {
  std::vector<AffinityTerm> terms;
  for (const bool anti : {false, true}) {
    const Value rules = anti ? repelling : attracting;
    rules.warn_of_unknown_fields({kRequired, kPreferred}, warnings);
    for (const Value term : rules[kRequired].items())
      terms.push_back(read_term(term, anti, 0, lines, warnings));
    for (const Value weighted : rules[kPreferred].items()) {
      weighted.warn_of_unknown_fields({"weight", "podAffinityTerm"}, warnings);
      const int weight = weighted["weight"].required_integer(1, 100);
      terms.push_back(read_term(weighted["podAffinityTerm"], anti, weight, lines, warnings));
    }
  }
  return terms;
}

std::vector<SpreadConstraint> read_spread(Value list, FieldLines& lines, Warnings& warnings, bool embedded) {
  return list.map_items([&](Value item) {
    item.warn_of_unknown_fields(
        {"maxSkew", "topologyKey", "whenUnsatisfiable", "labelSelector", "matchLabelKeys", "minDomains",
         "nodeAffinityPolicy", "nodeTaintsPolicy", embedded ? "additionalLabelSelectors" : ""},
        warnings);
    const Value selector = item["labelSelector"];
    lines.add(PlacementField::spread, item.line());
    lines.add(PlacementField::spread_selector, selector.line());
    if (const Value key = item["topologyKey"]; key.line() != item.line())
      lines.add(PlacementField::spread_key, key.text(), key.line());
    SpreadConstraint constraint{
        .topology_key = item["topologyKey"].required_string(),
        .max_skew = item["maxSkew"].required_integer(1),
        .hard = item["whenUnsatisfiable"].choice<bool>({{"DoNotSchedule", true}, {"ScheduleAnyway", false}}),
        .selector = read_selector(selector, warnings),
        .match_label_keys = item["matchLabelKeys"].strings(),
        .min_domains = item["minDomains"].integer(1).value_or(1),
        .honor_node_affinity = is_honored(item["nodeAffinityPolicy"], true),
        .honor_taints = is_honored(item["nodeTaintsPolicy"], false)};
    if (item["minDomains"] && !constraint.hard) item["minDomains"].reject("works only with DoNotSchedule");
    return constraint;
  });
}

}  // namespace kubestow::manifest
