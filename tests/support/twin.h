#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/snapshot.h"
#include "schedule/reasons.h"

// The slow twin of the engine: the default profile, written the obvious way. It keeps no index and
// recounts every pod for every answer.
namespace kubestow::test {

struct TwinCluster {
  const Snapshot* snapshot = nullptr;  // for namespaces, Services and storage
  std::vector<std::shared_ptr<const Node>> nodes;
  std::vector<std::pair<PodPtr, const Node*>> bound;
};

// The reasons of the first filter that fails, sorted; empty if the pod fits. Of the volume rules it has
// those for claims that are bound.
std::vector<schedule::ReasonCode> twin_reasons(const TwinCluster& cluster, const Pod& pod, const Node& node);

using TwinScores = PerScorePlugin<std::optional<int>>;
// Weighted, for each feasible node by name.
std::map<std::string, TwinScores> twin_scores(const TwinCluster& cluster, const Pod& pod);

// Shared by the twin's filters and scores.
bool twin_term_matches(const TwinCluster& cluster, const AffinityTerm& term, const Pod& carrier,
                       const Pod& target, bool carrier_is_incoming);
bool twin_same_domain(const Node& a, const Node& b, const std::string& key);
bool twin_is_eligible(const Pod& pod, const SpreadConstraint& constraint, const Node& node);
int twin_spread_count(const TwinCluster& cluster, const Pod& pod, const SpreadConstraint& constraint,
                      const Node& node);
std::int64_t twin_used(const TwinCluster& cluster, const Node& node, const std::string& resource,
                       ResourceList (*requests)(const PodSpec&));

}  // namespace kubestow::test
