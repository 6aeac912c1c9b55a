#include "advise/reliefs.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "advise/minimal_blockers.h"
#include "model/phrases.h"
#include "model/requests.h"

namespace kubestow::advise {
namespace {

constexpr std::size_t kMostOfAKind = 3;

class Proposer {
 public:
  Proposer(schedule::Scheduler& scheduler, PodId pod)
      : scheduler_(scheduler), cluster_(scheduler.cluster()), id_(pod), pod_(cluster_.pod(pod)) {}

  void propose_for(schedule::BlockerRule rule) {
    switch (rule) {
      case schedule::BlockerRule::resources:
      case schedule::BlockerRule::pod_limit:
        return for_room();
      case schedule::BlockerRule::node_selector:
        return for_node_selector();
      case schedule::BlockerRule::taint:
      case schedule::BlockerRule::cordoned:
        return for_closed_nodes(rule == schedule::BlockerRule::cordoned);
      case schedule::BlockerRule::spread:
        return for_spread();
      case schedule::BlockerRule::anti_affinity:
        for_conflicts();
        [[fallthrough]];
      case schedule::BlockerRule::affinity:
        return for_terms(rule == schedule::BlockerRule::anti_affinity);
      case schedule::BlockerRule::ports:
        return on_spec(EditScope::drops_a_rule, "drop its host ports", [](PodSpec& spec) {
          for (auto* containers : {&spec.containers, &spec.init_containers})
            absl::c_for_each(*containers, [](Container& each) { each.ports.clear(); });
        });
      case schedule::BlockerRule::gated:
        return on_spec(EditScope::adjusts_a_number, "remove its scheduling gates",
                       [](PodSpec& spec) { spec.gated = false; });
      case schedule::BlockerRule::quota:
        return reliefs.push_back({EditScope::adjusts_a_number, "raise the quota",
                                  [](Pod& pod, PodSpec&) { pod.quota_blocker.reset(); }});
      case schedule::BlockerRule::volume:
        return reliefs.push_back({EditScope::drops_a_rule, "give it volumes that another node can use",
                                  [](Pod& pod, PodSpec& spec) {
                                    pod.claims.clear();
                                    spec.disks.clear();
                                  }});
      default:
        return;
    }
  }

  std::vector<Relief> reliefs;

 private:
  void on_spec(EditScope scope, std::string summary, std::function<void(PodSpec&)> change) {
    if (absl::c_none_of(reliefs, [&](const Relief& relief) { return relief.summary == summary; }))
      reliefs.push_back(
          {scope, std::move(summary), [change = std::move(change)](Pod&, PodSpec& spec) { change(spec); }});
  }

  void for_room() {
    const std::optional<NearestNode> nearest = find_nearest_node(scheduler_, id_);
    if (!nearest) return;
    ResourceList requests = pod_requests(*pod_.spec);
    std::vector<std::string> lowered;
    for (const auto& [resource, lack] : nearest->lacks) {
      const std::string& name = cluster_.resources().name(resource);
      const std::int64_t left = cluster_.shape(id_).footprint.request(resource) - lack;
      if (left <= 0) break;
      requests.set(name, resource == ResourceId::cpu ? Quantity::thousandths(left) : Quantity::units(left));
      lowered.push_back(fmt::format("{} {}", amount_text(name, left), name));
    }
    if (lowered.size() == nearest->lacks.size()) {
      on_spec(EditScope::adjusts_a_number,
              fmt::format("lower its requests to {} in all", fmt::join(lowered, " and ")),
              [requests](PodSpec& spec) {
                spec.overhead = spec.pod_requests = {};
                for (auto* containers : {&spec.containers, &spec.init_containers})
                  absl::c_for_each(*containers, [](Container& each) { each.requests = {}; });
                spec.containers.front().requests = requests;
              });
    }
    if (pod_.is_daemon() || cluster_.has_bound_pod_below(pod_.priority() + 1)) {
      on_spec(EditScope::loosens_a_rule, "raise its priority, so that it preempts other pods",
              [above = pod_.priority() + 1](PodSpec& spec) {
                spec.priority = above;
                spec.may_preempt = true;
              });
    }
  }

  void for_node_selector() {
    for (const auto& [key, value] : pod_.spec->node_selector)
      on_spec(EditScope::drops_a_rule, fmt::format("drop {}={} from its nodeSelector", key, value),
              [dropped = key](PodSpec& spec) { spec.node_selector.erase(dropped); });
    if (pod_.spec->node_affinity.required)
      on_spec(EditScope::loosens_a_rule, "make its node affinity preferred",
              [](PodSpec& spec) { spec.node_affinity.required.reset(); });
  }

  void for_closed_nodes(bool cordoned) {
    std::set<std::string> keys;
    for (const auto& [taint, nodes] : cluster_.nodes().by_taint()) {
      // Those that Kubernetes sets mark a node that cannot run the pod.
      if (!cordoned && !nodes.empty() && repels(taint, pod_.spec->tolerations) &&
          !taint.key.starts_with("node.kubernetes.io/"))
        keys.insert(taint.key);
    }
    while (keys.size() > kMostOfAKind) keys.erase(std::prev(keys.end()));
    for (const std::string& key : keys)
      on_spec(EditScope::loosens_a_rule, "tolerate the taint " + key,
              [key](PodSpec& spec) { spec.tolerations.push_back({key}); });
    if (!cordoned) return;
    std::vector<std::string> names;
    const std::vector<NodeId> nodes = cluster_.nodes().cordoned().to_vector();
    names.reserve(nodes.size());
    for (const NodeId node : nodes) names.push_back(cluster_.nodes()[node].name);
    reliefs.push_back(
        {EditScope::adjusts_a_number, "uncordon " + some_of(names), {}, [nodes](schedule::Cluster& cluster) {
           for (const NodeId node : nodes) {
             auto open = std::make_shared<Node>(cluster.nodes()[node]);
             open->cordoned = false;
             std::erase_if(open->taints, [](const Taint& taint) { return taint.key == kCordonTaintKey; });
             cluster.retaint(node, std::move(open));
           }
         }});
  }

  void for_spread() {
    for (std::size_t index = 0; index < pod_.spec->spread.size(); ++index) {
      const SpreadConstraint& constraint = pod_.spec->spread[index];
      const auto offering = [&](bool applies, EditScope scope, const std::string& setting,
                                std::function<void(SpreadConstraint&)> change) {
        if (applies && constraint.hard) {
          on_spec(scope, fmt::format("{} in its spread constraint on {}", setting, constraint.topology_key),
                  [index, change = std::move(change)](PodSpec& spec) { change(spec.spread[index]); });
        }
      };
      offering(!constraint.honor_taints, EditScope::corrects_a_rule, "set nodeTaintsPolicy: Honor",
               [](SpreadConstraint& each) { each.honor_taints = true; });
      offering(!constraint.honor_node_affinity, EditScope::corrects_a_rule, "set nodeAffinityPolicy: Honor",
               [](SpreadConstraint& each) { each.honor_node_affinity = true; });
      offering(constraint.min_domains > 1, EditScope::loosens_a_rule, "drop minDomains",
               [](SpreadConstraint& each) { each.min_domains = 1; });
      offering(constraint.max_skew < 1000, EditScope::loosens_a_rule,
               fmt::format("set maxSkew: {}", std::int64_t{constraint.max_skew} + 1),
               [](SpreadConstraint& each) { ++each.max_skew; });
      offering(true, EditScope::loosens_a_rule, "set whenUnsatisfiable: ScheduleAnyway",
               [](SpreadConstraint& each) { each.hard = false; });
    }
  }

  // The workload's running pods carry the rule too, so it changes for them as well.
  static void change_running(schedule::Cluster& cluster, const std::string& workload,
                             const std::function<void(PodSpec&)>& change) {
    std::map<const PodSpec*, std::shared_ptr<const PodSpec>> changed;
    for (std::size_t index = cluster.pod_count(); index-- > 0;) {
      const auto old = static_cast<PodId>(index);
      const std::optional<NodeId> node = cluster.state(old).node;
      if (!node || cluster.pod(old).spec->affinity.empty() || cluster.pod(old).workload_name() != workload)
        continue;
      auto pod = std::make_shared<Pod>(cluster.pod(old));
      std::shared_ptr<const PodSpec>& spec = changed[pod->spec.get()];
      if (!spec) {
        PodSpec copy = *pod->spec;
        change(copy);
        spec = std::make_shared<const PodSpec>(std::move(copy));
      }
      pod->spec = spec;
      cluster.unbind(old);
      cluster.bind(cluster.add_pod(std::move(pod)), *node);
    }
  }

  void on_workload(EditScope scope, std::string summary, const std::string& workload,
                   const std::function<void(PodSpec&)>& change) {
    Relief& relief =
        reliefs.emplace_back(Relief{scope, std::move(summary), {}, [=](schedule::Cluster& cluster) {
                                      change_running(cluster, workload, change);
                                    }});
    if (workload == pod_.workload_name()) relief.change_pod = [change](Pod&, PodSpec& spec) { change(spec); };
  }

  static std::function<void(PodSpec&)> making_preferred(bool anti) {
    return [anti](PodSpec& spec) {
      for (AffinityTerm& term : spec.affinity)
        term.weight = term.anti == anti && term.required() ? 100 : term.weight;
    };
  }

  void for_terms(bool anti) {
    if (absl::c_any_of(pod_.spec->affinity,
                       [&](const AffinityTerm& term) { return term.anti == anti && term.required(); }))
      on_workload(EditScope::loosens_a_rule,
                  anti ? "make its anti-affinity preferred" : "make its pod affinity preferred",
                  pod_.workload_name(), making_preferred(anti));
  }

  void for_conflicts() {
    std::set<std::string> carriers;
    for (const AntiAffinityConflict& conflict : find_anti_affinity_conflicts(scheduler_, id_)) {
      const Pod& carrier = conflict.carries_the_term ? cluster_.pod(conflict.pod) : pod_;
      const std::string workload = carrier.workload_name();
      if (cluster_.pod(conflict.pod).workload_name() == pod_.workload_name() ||
          carriers.size() == kMostOfAKind || !carriers.insert(workload).second)
        continue;
      const std::string whose =
          conflict.carries_the_term ? "the anti-affinity of " + workload : "its anti-affinity";
      const auto counts_own = [labels = carrier.labels](const AffinityTerm& term) {
        return term.anti && term.required() && term.selector && term.selector->matches(*labels);
      };
      if (absl::c_any_of(carrier.spec->affinity, counts_own)) {
        on_workload(EditScope::corrects_a_rule, "narrow " + whose + " to that workload's own pods", workload,
                    [counts_own, own = Selector::of(*carrier.labels)](PodSpec& spec) {
                      for (AffinityTerm& term : spec.affinity)
                        term.selector = counts_own(term) ? own : term.selector;
                    });
      }
      if (conflict.carries_the_term)
        on_workload(EditScope::loosens_a_rule, "make " + whose + " preferred", workload,
                    making_preferred(true));
    }
  }

  schedule::Scheduler& scheduler_;
  schedule::Cluster& cluster_;
  PodId id_;
  const Pod& pod_;
};

}  // namespace

std::vector<Relief> reliefs_for(schedule::Scheduler& scheduler, PodId pod,
                                const schedule::Diagnosis& diagnosis) {
  Proposer proposer(scheduler, pod);
  for (const schedule::Blocker& blocker : diagnosis.blockers) proposer.propose_for(blocker.rule);
  absl::c_stable_sort(proposer.reliefs, [](const Relief& a, const Relief& b) { return a.scope < b.scope; });
  return std::move(proposer.reliefs);
}

}  // namespace kubestow::advise
