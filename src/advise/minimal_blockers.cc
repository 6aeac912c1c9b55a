#include "advise/minimal_blockers.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <bit>
#include <map>
#include <set>

#include "advise/eligibility.h"
#include "schedule/filters/resources.h"

namespace kubestow::advise {
namespace {

// A bit set of BlockerRules.
using RuleSet = unsigned;
RuleSet bit_of(schedule::BlockerRule rule) { return 1U << static_cast<unsigned>(rule); }

// Returns the rules that reject the node. For a pod that is tied to one node, the other nodes have no rule
// against them.
RuleSet rules_against(schedule::FilterChain& filters, NodeId node) {
  RuleSet rules = 0;
  for (const schedule::Reason& reason : filters.check_every_filter(node)) {
    if (reason.code != schedule::ReasonCode::not_named) rules |= bit_of(schedule::rule_of(reason.code));
  }
  return rules;
}

// Returns a smallest set of rules that has a rule from each node's set (a minimum hitting set). There are few
// rules, so every subset is tried.
RuleSet smallest_cover(const std::set<RuleSet>& by_node) {
  const RuleSet all = absl::c_accumulate(by_node, 0U, std::bit_or());
  RuleSet best = all;
  for (RuleSet subset = all; subset != 0; subset = (subset - 1) & all) {
    if (std::popcount(subset) < std::popcount(best) &&
        absl::c_all_of(by_node, [&](RuleSet rules) { return (rules & subset) != 0; }))
      best = subset;
  }
  return best;
}

std::string describe_room(schedule::Scheduler& scheduler, PodId pod) {
  const std::optional<NearestNode> nearest = find_nearest_node(scheduler, pod);
  if (!nearest) return "";
  const schedule::Cluster& cluster = scheduler.cluster();
  std::vector<std::string> lacks;
  for (const auto& [resource, amount] : nearest->lacks) {
    const std::string& name = cluster.resources().name(resource);
    lacks.push_back(resource == ResourceId::pods
                        ? fmt::format("a pod slot, as all {} are taken",
                                      cluster.resources().allocatable(resource)[nearest->node])
                        : fmt::format("{} of the {} {} that the pod requests", readable_amount(name, amount),
                                      readable_amount(name, cluster.shape(pod).footprint.request(resource)),
                                      name));
  }
  return fmt::format("the nearest node, {}, lacks {}", cluster.nodes()[nearest->node].name,
                     fmt::join(lacks, " and "));
}

std::string describe_spread(schedule::Scheduler& scheduler, PodId pod) {
  const PodSpec& spec = *scheduler.cluster().pod(pod).spec;
  std::vector<std::string> parts;
  for (const UnusableDomain& unusable : find_unusable_domains(scheduler, pod)) {
    if (unusable.constraint >= spec.spread.size()) continue;
    parts.push_back(fmt::format(
        "{} holds the minimum at {} and cannot take the pod, as its nodes{}; the other domains are at their "
        "limit of {}",
        some_of(unusable.domains), unusable.count, unusable.reason,
        unusable.count + spec.spread[unusable.constraint].max_skew));
  }
  for (const schedule::DomainRule& domain_rule : scheduler.filters(pod).domain_rules()) {
    if (domain_rule.effect != schedule::DomainRule::Effect::limits_skew) continue;
    const int domains = domain_rule.counts->topology().domains_among(domain_rule.counts->counted_nodes());
    if (domains < domain_rule.constraint->min_domains) {
      parts.push_back(fmt::format("{} has {}, and minDomains asks for {}",
                                  domain_rule.constraint->topology_key, counted(domains, "eligible domain"),
                                  domain_rule.constraint->min_domains));
    }
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string describe_conflicts(schedule::Scheduler& scheduler, PodId pod) {
  const schedule::Cluster& cluster = scheduler.cluster();
  std::vector<std::string> repelling;
  std::vector<std::string> avoided;
  for (const AntiAffinityConflict& conflict : find_anti_affinity_conflicts(scheduler, pod)) {
    const std::string workload = cluster.pod(conflict.pod).workload_name();
    if (workload == cluster.pod(pod).workload_name()) {
      if (!conflict.carries_the_term) avoided.emplace_back("its own replicas");
    } else {
      (conflict.carries_the_term ? repelling : avoided).push_back(workload);
    }
  }
  std::vector<std::string> parts;
  if (!avoided.empty()) parts.push_back("its anti-affinity keeps it away from " + some_of(avoided));
  if (!repelling.empty()) parts.push_back("the anti-affinity of " + some_of(repelling) + " keeps it away");
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

std::vector<AntiAffinityConflict> find_anti_affinity_conflicts(schedule::Scheduler& scheduler, PodId pod) {
  const schedule::Cluster& cluster = scheduler.cluster();
  const auto selects = [&](PodId carrier, PodId target) {
    return absl::c_any_of(cluster.pod(carrier).spec->affinity, [&](const AffinityTerm& term) {
      const std::optional<schedule::PodQuery> query =
          term.anti && term.required() ? schedule::query_of_bound_term(term, cluster.pod(carrier).ns)
                                       : std::nullopt;
      return query && cluster.counters().matches(*query, cluster.state(target).shape);
    });
  };
  std::map<std::pair<std::string, bool>, AntiAffinityConflict> by_workload;
  // Pods of one shape have the same namespace, labels and terms, so one of them stands for the rest.
  std::set<ShapeId> seen;
  cluster.nodes().present().for_each([&](NodeId node) {
    for (const PodId other : cluster.pods_on(node)) {
      if (!seen.insert(cluster.state(other).shape).second) continue;
      for (const bool carries : {false, true}) {
        if (carries ? selects(other, pod) : selects(pod, other))
          by_workload.try_emplace({cluster.pod(other).workload_name(), carries},
                                  AntiAffinityConflict{other, carries});
      }
    }
  });
  std::vector<AntiAffinityConflict> conflicts;
  conflicts.reserve(by_workload.size());
  for (const auto& [name, conflict] : by_workload) conflicts.push_back(conflict);
  return conflicts;
}

std::optional<NearestNode> find_nearest_node(schedule::Scheduler& scheduler, PodId pod) {
  const schedule::Cluster& cluster = scheduler.cluster();
  const schedule::ResourceTable& table = cluster.resources();
  const RuleSet room = bit_of(schedule::BlockerRule::resources) | bit_of(schedule::BlockerRule::pod_limit);
  const std::vector<schedule::ResourceAmount>& needs = schedule::checked_requests(cluster, pod);
  std::optional<NearestNode> nearest;
  std::pair<int, double> least;
  cluster.nodes().present().for_each([&](NodeId node) {
    const RuleSet rules = rules_against(scheduler.filters(pod), node);
    if ((rules & room) == 0) return;
    NearestNode candidate{node};
    std::pair<int, double> distance(std::popcount(rules & ~room), 0);
    for (const auto& [resource, amount] : needs) {
      const std::int64_t lack =
          amount - (table.allocatable(resource)[node] - table.requested(resource)[node]);
      if (lack <= 0) continue;
      candidate.lacks.push_back({resource, lack});
      distance.second += static_cast<double>(lack) / static_cast<double>(amount);
    }
    if (candidate.lacks.empty() || (nearest && least <= distance)) return;
    nearest = std::move(candidate);
    least = distance;
  });
  return nearest;
}

std::vector<schedule::Blocker> minimal_blockers(schedule::Scheduler& scheduler, PodId pod) {
  if (scheduler.cluster().state(pod).node || !scheduler.would_try(pod) ||
      scheduler.filters(pod).prefilter_reason())
    return {};
  std::set<RuleSet> by_node;
  scheduler.cluster().nodes().present().for_each(
      [&](NodeId node) { by_node.insert(rules_against(scheduler.filters(pod), node)); });
  by_node.erase(0);
  const RuleSet cover = smallest_cover(by_node);
  std::vector<schedule::Blocker> blockers = schedule::diagnose(scheduler, pod).blockers;
  std::erase_if(blockers,
                [&](const schedule::Blocker& blocker) { return (bit_of(blocker.rule) & cover) == 0; });
  for (schedule::Blocker& reason : blockers) {
    const std::string numbers =
        reason.rule == schedule::BlockerRule::resources || reason.rule == schedule::BlockerRule::pod_limit
            ? describe_room(scheduler, pod)
        : reason.rule == schedule::BlockerRule::spread        ? describe_spread(scheduler, pod)
        : reason.rule == schedule::BlockerRule::anti_affinity ? describe_conflicts(scheduler, pod)
                                                              : "";
    if (!numbers.empty()) reason.detail += ": " + numbers;
  }
  return blockers;
}

}  // namespace kubestow::advise
