#include <algorithm>
#include <cmath>
#include <set>

#include "model/requests.h"
#include "support/twin.h"

namespace kubestow::test {
namespace {

using Nodes = std::vector<const Node*>;
using Scores = std::map<const Node*, std::int64_t>;  // empty if the plugin is skipped

std::int64_t highest(const Scores& scores) {
  std::int64_t found = std::numeric_limits<std::int64_t>::min();
  for (const auto& [node, score] : scores) found = std::max(found, score);
  return found;
}

std::int64_t lowest(const Scores& scores) {
  std::int64_t found = std::numeric_limits<std::int64_t>::max();
  for (const auto& [node, score] : scores) found = std::min(found, score);
  return found;
}

Scores scaled(Scores scores) {
  const std::int64_t top = highest(scores);
  for (auto& [node, score] : scores) score = top == 0 ? 0 : 100 * score / top;
  return scores;
}

Scores score_taints(const TwinCluster& /*cluster*/, const Pod& pod, const Nodes& nodes) {
  Scores scores;
  for (const Node* node : nodes) {
    scores[node] = std::count_if(node->taints.begin(), node->taints.end(), [&](const Taint& taint) {
      return taint.effect == TaintEffect::prefer_no_schedule && !tolerates(pod.spec->tolerations, taint);
    });
  }
  scores = scaled(scores);
  for (auto& [node, score] : scores) score = 100 - score;
  return scores;
}

Scores score_node_affinity(const TwinCluster& /*cluster*/, const Pod& pod, const Nodes& nodes) {
  Scores scores;
  for (const Node* node : nodes) {
    for (const PreferredNodes& preferred : pod.spec->node_affinity.preferred) {
      scores[node] += preferred.nodes.matches(node->name, node->labels) ? preferred.weight : 0;
    }
  }
  return scaled(scores);
}

Scores score_fit(const TwinCluster& cluster, const Pod& pod, const Nodes& nodes) {
  Scores scores;
  for (const Node* node : nodes) {
    std::int64_t sum = 0;
    int count = 0;
    for (const std::string resource : {"cpu", "memory"}) {
      const std::int64_t allocatable = scheduler_amount(resource, node->allocatable.value_or(resource));
      if (allocatable == 0) continue;
      const std::int64_t used =
          twin_used(cluster, *node, resource, scored_requests_when_bound) +
          scheduler_amount(resource, scored_requests_when_incoming(*pod.spec).value_or(resource));
      sum += used > allocatable ? 0 : (allocatable - used) * 100 / allocatable;
      ++count;
    }
    scores[node] = count == 0 ? 0 : sum / count;
  }
  return scores;
}

Scores score_balance(const TwinCluster& cluster, const Pod& pod, const Nodes& nodes) {
  const ResourceList requests = pod_requests(*pod.spec);
  if (requests.value_or("cpu") == Quantity() && requests.value_or("memory") == Quantity()) return {};
  Scores scores;
  for (const Node* node : nodes) {
    std::vector<double> shares;
    for (const std::string resource : {"cpu", "memory"}) {
      const std::int64_t allocatable = scheduler_amount(resource, node->allocatable.value_or(resource));
      const std::int64_t used = twin_used(cluster, *node, resource, pod_requests) +
                                scheduler_amount(resource, requests.value_or(resource));
      if (allocatable > 0)
        shares.push_back(std::min(1.0, static_cast<double>(used) / static_cast<double>(allocatable)));
    }
    scores[node] = shares.size() < 2
                       ? 100
                       : static_cast<std::int64_t>((1 - std::abs((shares[0] - shares[1]) / 2)) * 100);
  }
  return scores;
}

std::vector<SpreadConstraint> soft_constraints(const TwinCluster& cluster, const Pod& pod) {
  std::vector<SpreadConstraint> constraints = pod.spec->spread;
  std::erase_if(constraints, [](const SpreadConstraint& constraint) { return constraint.hard; });
  if (!pod.spec->spread.empty()) return constraints;
  Selector peers = pod.controller_selector ? *pod.controller_selector : Selector{};
  for (const Service& service : cluster.snapshot->services) {
    if (service.ns == pod.ns && service.selector.matches(*pod.labels)) peers.require_all(service.selector);
  }
  if (peers.empty()) return {};
  return {{"kubernetes.io/hostname", 3, false, peers}, {"topology.kubernetes.io/zone", 5, false, peers}};
}

double spread_term(const TwinCluster& cluster, const Pod& pod, const SpreadConstraint& constraint,
                   const Node& node, const Nodes& rated) {
  const std::string& key = constraint.topology_key;
  std::size_t size = rated.size();
  int count = twin_spread_count(cluster, pod, constraint, node);
  if (key != "kubernetes.io/hostname") {
    std::set<std::string> domains;
    for (const Node* other : rated) domains.insert(other->labels.value_or(key));
    size = domains.size();
    count = 0;
    for (const auto& other : cluster.nodes) {
      if (other->labels.value_or(key) != node.labels.value_or(key) ||
          !twin_is_eligible(pod, constraint, *other))
        continue;
      count += twin_spread_count(cluster, pod, constraint, *other);
    }
  }
  return count * std::log(static_cast<double>(size + 2)) + (constraint.max_skew - 1);
}

Scores score_spread(const TwinCluster& cluster, const Pod& pod, const Nodes& nodes) {
  const std::vector<SpreadConstraint> constraints = soft_constraints(cluster, pod);
  if (constraints.empty()) return {};
  Nodes rated = nodes;
  for (const SpreadConstraint& constraint : constraints) {
    std::erase_if(rated, [&](const Node* node) {
      return !pod.spec->spread.empty() && !node->labels.contains(constraint.topology_key);
    });
  }
  Scores raw;
  for (const Node* node : rated) {
    double sum = 0;
    for (const SpreadConstraint& constraint : constraints) {
      if (node->labels.contains(constraint.topology_key))
        sum += spread_term(cluster, pod, constraint, *node, rated);
    }
    raw[node] = std::llround(sum);
  }
  Scores scores;
  for (const Node* node : nodes) scores[node] = 0;
  const std::int64_t top = highest(raw);
  for (const auto& [node, value] : raw)
    scores[node] = top == 0 ? 100 : 100 * (top + lowest(raw) - value) / top;
  return scores;
}

Scores score_pod_affinity(const TwinCluster& cluster, const Pod& pod, const Nodes& nodes) {
  Scores scores;
  const auto credit = [&](const AffinityTerm& term, const Node& where) {
    if (!where.labels.contains(term.topology_key)) return;
    const int weight = term.required() ? 1 : term.weight;
    for (const Node* node : nodes)
      scores[node] += twin_same_domain(*node, where, term.topology_key) ? (term.anti ? -weight : weight) : 0;
  };
  for (const auto& [other, where] : cluster.bound) {
    for (const AffinityTerm& term : pod.spec->affinity) {
      if (!term.required() && twin_term_matches(cluster, term, pod, *other, true)) credit(term, *where);
    }
    for (const AffinityTerm& term : other->spec->affinity) {
      if (!(term.required() && term.anti) && twin_term_matches(cluster, term, *other, pod, false))
        credit(term, *where);
    }
  }
  const std::int64_t top = highest(scores);
  const std::int64_t bottom = lowest(scores);
  for (auto& [node, score] : scores) {
    score = top == bottom ? 0
                          : static_cast<std::int64_t>(100.0 * (static_cast<double>(score - bottom) /
                                                               static_cast<double>(top - bottom)));
  }
  return scores;
}

// For pods with one container, whose image has a tag.
Scores score_images(const TwinCluster& cluster, const Pod& pod, const Nodes& nodes) {
  const auto size_on = [&](const Node& node) {
    std::int64_t bytes = 0;
    for (const NodeImage& image : node.images)
      bytes = image.name == pod.spec->containers[0].image ? image.bytes : bytes;
    return bytes;
  };
  const auto holders = std::count_if(cluster.nodes.begin(), cluster.nodes.end(),
                                     [&](const auto& node) { return size_on(*node) > 0; });
  const double share = static_cast<double>(holders) / static_cast<double>(cluster.nodes.size());
  Scores scores;
  for (const Node* node : nodes) {
    const auto bytes = static_cast<std::int64_t>(static_cast<double>(size_on(*node)) * share);
    scores[node] =
        100 * (std::clamp(bytes, 23 * kMebibyte, 1000 * kMebibyte) - 23 * kMebibyte) / (977 * kMebibyte);
  }
  return scores;
}

}  // namespace

std::map<std::string, TwinScores> twin_scores(const TwinCluster& cluster, const Pod& pod) {
  Nodes feasible;
  for (const auto& node : cluster.nodes) {
    if (twin_reasons(cluster, pod, *node).empty()) feasible.push_back(node.get());
  }
  std::map<std::string, TwinScores> result;
  const auto run = [&](ScorePlugin plugin, int weight, auto score) {
    for (const auto& [node, value] : score(cluster, pod, feasible))
      result[node->name][plugin] = weight * static_cast<int>(value);
  };
  run(ScorePlugin::taints, 3, score_taints);
  run(ScorePlugin::node_affinity, 2, score_node_affinity);
  run(ScorePlugin::fit, 1, score_fit);
  run(ScorePlugin::spread, 2, score_spread);
  run(ScorePlugin::pod_affinity, 2, score_pod_affinity);
  run(ScorePlugin::balance, 1, score_balance);
  run(ScorePlugin::images, 1, score_images);
  return result;
}

}  // namespace kubestow::test
