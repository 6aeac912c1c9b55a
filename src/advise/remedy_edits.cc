#include "advise/remedy_edits.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "advise/common_edits.h"
#include "advise/json_edits.h"
#include "advise/minimal_blockers.h"
#include "manifest/pod_spec_json.h"
#include "model/phrases.h"
#include "model/requests.h"

namespace kubestow::advise {
namespace {

// The most taints, and the most conflicting workloads, for which edits are proposed.
constexpr std::size_t kMostOfAKind = 3;
constexpr const char* kRequiredTerms = "requiredDuringSchedulingIgnoredDuringExecution";

void for_each_container(Json& spec, const std::function<void(Json&)>& change) {
  for (const char* list : {"containers", "initContainers"}) absl::c_for_each(spec[list], change);
}

// Returns a change that turns the required terms of `kind`, which is podAffinity or podAntiAffinity, into
// preferred ones.
std::function<void(Json&)> making_preferred(const char* kind) {
  return [kind](Json& spec) {
    Json& rules = spec["affinity"][kind];
    for (const Json& term : std::exchange(rules[kRequiredTerms], Json::array()))
      rules["preferredDuringSchedulingIgnoredDuringExecution"].push_back(
          {{"weight", 100}, {"podAffinityTerm", term}});
  };
}

// Collects the edits that might remove the blockers of one stuck pod.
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
        return on_spec(EditScope::drops_a_rule, "drop its host ports", [](Json& spec) {
          for_each_container(spec, [](Json& container) { container.erase("ports"); });
        });
      case schedule::BlockerRule::gated:
        return on_spec(EditScope::adjusts_a_number, "remove its scheduling gates",
                       [](Json& spec) { spec.erase("schedulingGates"); });
      case schedule::BlockerRule::quota:
      case schedule::BlockerRule::admission:
        if (pod_.blocker->remedy.empty()) return;
        return on_cluster(EditScope::adjusts_a_number, pod_.blocker->remedy,
                          [](schedule::Cluster&, std::span<Pod> stuck) {
                            for (Pod& pod : stuck) pod.blocker.reset();
                          });
      case schedule::BlockerRule::volume:
        for_bound_claims();
        return on_cluster(EditScope::drops_a_rule, "give it volumes that another node can use",
                          [](schedule::Cluster&, std::span<Pod> stuck) {
                            for (Pod& pod : stuck) {
                              pod.claims.clear();
                              if (pod.spec->disks.empty() && pod.spec->migrated_disks.empty()) continue;
                              auto spec = std::make_shared<PodSpec>(*pod.spec);
                              spec->disks.clear();
                              spec->migrated_disks.clear();
                              pod.spec = std::move(spec);
                            }
                          });
      default:
        return;
    }
  }

  // A controller does not replace a pending pod of its own accord in every case, although its next pod may
  // differ.
  void for_outdated_pod() {
    if (pod_.synthetic || pod_.blocker || !pod_.workload) return;
    on_cluster(EditScope::corrects_a_rule,
               fmt::format("delete pod {}, so that {} makes it again from its current template",
                           pod_.full_name(), pod_.workload_name()),
               [](schedule::Cluster& cluster, std::span<Pod> stuck) {
                 for (Pod& pod : stuck) {
                   if (const PodPtr replacement = cluster.next_pods().replacement_for(pod))
                     pod = *replacement;
                 }
               });
  }

  std::vector<Edit> edits;

 private:
  [[nodiscard]] PodSpecLocation own_spec() const { return {pod_.workload_name(), ""}; }

  void add(EditScope scope, Edit edit) {
    edit.scope = scope;
    // Two blockers can lead to the same edit, which is shown once.
    if (absl::c_none_of(edits, [&](const Edit& other) { return other.summary == edit.summary; }))
      edits.push_back(std::move(edit));
  }

  void on_spec(EditScope scope, std::string summary, std::function<void(Json&)> change) {
    add(scope, edit_pod_spec(own_spec(), std::move(summary), std::move(change)));
  }

  // Adds an edit of affinity terms. The workload's running pods carry those terms too, so the edit has to
  // replace them as well.
  void on_workload(EditScope scope, std::string summary, const std::string& workload,
                   std::function<void(Json&)> change) {
    Edit edit = edit_pod_spec({workload, ""}, std::move(summary), std::move(change));
    edit.replaces_running_pods = true;
    add(scope, std::move(edit));
  }

  void on_cluster(EditScope scope, std::string summary, decltype(Edit::apply_to_cluster) apply_to_cluster) {
    add(scope, {.summary = std::move(summary), .apply_to_cluster = std::move(apply_to_cluster)});
  }

  // A StatefulSet creates a new claim for a pod whose claim has been deleted.
  void for_bound_claims() {
    const PodPtr next = pod_.synthetic ? cluster_.state(id_).pod : cluster_.next_pods().replacement_for(pod_);
    if (!next) return;
    std::vector<std::string> names;
    for (const ClaimUse& use : next->claims) {
      const auto is_it = [&](const VolumeClaim& claim) {
        return claim.ns == pod_.ns && claim.name == use.name;
      };
      if (use.created_from && absl::c_any_of(cluster_.snapshot().storage.claims, is_it))
        names.push_back(pod_.ns + "/" + use.name);
    }
    if (names.empty()) return;
    on_cluster(
        EditScope::drops_a_rule,
        fmt::format("delete the claim {}{}, so that it gets a new volume; the data on the old one is lost",
                    fmt::join(names, " and "), pod_.synthetic ? "" : " and then pod " + pod_.full_name()),
        [next](schedule::Cluster&, std::span<Pod> stuck) {
          stuck.front() = *next;
          for (ClaimUse& use : stuck.front().claims) {
            if (use.created_from) use.name += "-new";
          }
        });
  }

  void for_room() {
    const std::optional<NearestNode> nearest = find_nearest_node(scheduler_, id_);
    if (!nearest) return;
    ResourceList requests = pod_requests(*pod_.spec);
    std::vector<std::string> lowered;
    for (const auto& [resource, lack] : nearest->lacks) {
      const std::string& name = cluster_.resources().name(resource);
      const std::int64_t left =
          round_down_to_readable(name, cluster_.shape(id_).footprint.request(resource) - lack);
      if (left <= 0) break;
      requests.set(name, resource == ResourceId::cpu ? Quantity::thousandths(left) : Quantity::units(left));
      lowered.push_back(fmt::format("{} {}", amount_text(name, left), name));
    }
    if (lowered.size() == nearest->lacks.size()) {
      on_spec(EditScope::adjusts_a_number,
              fmt::format("lower its requests to {} in all", fmt::join(lowered, " and ")),
              [requests](Json& spec) {
                spec.erase("overhead");
                spec["resources"].erase("requests");
                for_each_container(spec, [](Json& container) { container["resources"].erase("requests"); });
                spec["containers"][0]["resources"]["requests"] = manifest::resources_json(requests);
              });
    }
    if (pod_.is_daemon() || cluster_.has_bound_pod_below(pod_.priority() + 1)) {
      on_spec(EditScope::loosens_a_rule, "raise its priority, so that it preempts other pods",
              [above = pod_.priority() + 1](Json& spec) {
                spec["priority"] = above;
                spec["preemptionPolicy"] = "PreemptLowerPriority";
              });
    }
  }

  void for_node_selector() {
    const auto& by_namespace = cluster_.snapshot().namespace_node_selectors;
    const auto home = by_namespace.find(pod_.ns);
    for (const auto& [key, value] : pod_.spec->node_selector) {
      const std::string place = home != by_namespace.end() && home->second.contains(key)
                                    ? "the node-selector annotation of Namespace " + pod_.ns
                                    : "its nodeSelector";
      on_spec(EditScope::drops_a_rule, fmt::format("drop {}={} from {}", key, value, place),
              [dropped = key](Json& spec) { spec["nodeSelector"].erase(dropped); });
    }
    if (pod_.spec->node_affinity.required)
      on_spec(EditScope::loosens_a_rule, "make its node affinity preferred", [](Json& spec) {
        erase_and_prune(spec, Json::json_pointer("/affinity/nodeAffinity") / kRequiredTerms);
      });
  }

  void for_closed_nodes(bool cordoned) {
    std::set<std::string> keys;
    for (const auto& [taint, nodes] : cluster_.nodes().by_taint()) {
      // A node.kubernetes.io taint marks a node that cannot run the pod, so tolerating it is no remedy.
      if (!cordoned && !nodes.empty() && repels(taint, pod_.spec->tolerations) &&
          !taint.key.starts_with("node.kubernetes.io/"))
        keys.insert(taint.key);
    }
    while (keys.size() > kMostOfAKind) keys.erase(std::prev(keys.end()));
    for (const std::string& key : keys)
      on_spec(EditScope::loosens_a_rule, "tolerate the taint " + key, [key](Json& spec) {
        spec["tolerations"].push_back({{"key", key}, {"operator", "Exists"}});
      });
    if (!cordoned) return;
    std::vector<std::string> names;
    const std::vector<NodeId> nodes = cluster_.nodes().cordoned().to_vector();
    names.reserve(nodes.size());
    for (const NodeId node : nodes) names.push_back(cluster_.nodes()[node].name);
    on_cluster(EditScope::adjusts_a_number, "uncordon " + some_of(names),
               [nodes](schedule::Cluster& cluster, std::span<Pod>) {
                 for (const NodeId node : nodes) {
                   auto open = std::make_shared<Node>(cluster.nodes()[node]);
                   open->cordoned = false;
                   std::erase_if(open->taints,
                                 [](const Taint& taint) { return taint.key == kCordonTaintKey; });
                   cluster.retaint(node, std::move(open));
                 }
               });
  }

  void for_spread() {
    for (const SpreadConstraint& constraint : pod_.spec->spread) {
      if (!constraint.hard) continue;
      const std::string& key = constraint.topology_key;
      if (!constraint.honor_taints) add(EditScope::corrects_a_rule, honor_taints(own_spec(), key));
      if (!constraint.honor_node_affinity)
        add(EditScope::corrects_a_rule, honor_node_affinity(own_spec(), key));
      if (constraint.min_domains > 1) {
        Edit edit = set_in_hard_spread(own_spec(), "minDomains", 1, key);
        edit.summary = "drop minDomains in its spread constraint on " + key;
        add(EditScope::loosens_a_rule, std::move(edit));
      }
      if (constraint.max_skew < 1000)
        add(EditScope::loosens_a_rule,
            set_in_hard_spread(own_spec(), "maxSkew", constraint.max_skew + 1, key));
      add(EditScope::loosens_a_rule,
          set_in_hard_spread(own_spec(), "whenUnsatisfiable", "ScheduleAnyway", key));
    }
  }

  void for_terms(bool anti) {
    if (absl::c_any_of(pod_.spec->affinity,
                       [&](const AffinityTerm& term) { return term.anti == anti && term.required(); }))
      on_workload(EditScope::loosens_a_rule,
                  anti ? "make its anti-affinity preferred" : "make its pod affinity preferred",
                  pod_.workload_name(), making_preferred(anti ? "podAntiAffinity" : "podAffinity"));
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
      std::vector<Json> too_broad;
      for (const AffinityTerm& term : carrier.spec->affinity) {
        if (term.anti && term.required() && term.selector && term.selector->matches(*carrier.labels))
          too_broad.push_back(manifest::selector_json(*term.selector));
      }
      if (!too_broad.empty()) {
        on_workload(EditScope::corrects_a_rule, "narrow " + whose + " to that workload's own pods", workload,
                    [too_broad, own = manifest::selector_json(Selector::of(*carrier.labels))](Json& spec) {
                      for (Json& term : spec["affinity"]["podAntiAffinity"][kRequiredTerms]) {
                        if (absl::c_linear_search(too_broad, term.value("labelSelector", Json())))
                          term["labelSelector"] = own;
                      }
                    });
      }
      if (conflict.carries_the_term)
        on_workload(EditScope::loosens_a_rule, "make " + whose + " preferred", workload,
                    making_preferred("podAntiAffinity"));
    }
  }

  schedule::Scheduler& scheduler_;
  schedule::Cluster& cluster_;
  PodId id_;
  const Pod& pod_;
};

}  // namespace

std::vector<Edit> remedy_edits(schedule::Scheduler& scheduler, PodId pod,
                               const schedule::Diagnosis& diagnosis) {
  Proposer proposer(scheduler, pod);
  for (const schedule::Blocker& blocker : diagnosis.blockers) proposer.propose_for(blocker.rule);
  proposer.for_outdated_pod();
  absl::c_stable_sort(proposer.edits, [](const Edit& a, const Edit& b) { return a.scope < b.scope; });
  return std::move(proposer.edits);
}

}  // namespace kubestow::advise
