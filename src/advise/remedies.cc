#include "advise/remedies.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <map>

#include "advise/eligibility.h"
#include "advise/minimal_blockers.h"
#include "advise/remedy_edits.h"
#include "manifest/pod_spec_json.h"
#include "model/interner.h"
#include "network/models/model.h"

namespace kubestow::advise {
namespace {

// Applies edits to pod specs. Pods that shared a spec share the result, so that they stay one shape.
class SpecEditor {
 public:
  explicit SpecEditor(std::vector<const Edit*> edits) : edits_(std::move(edits)) {}

  void edit(Pod& pod) {
    if (edits_.empty()) return;
    std::shared_ptr<const PodSpec>& edited = edited_[pod.spec];
    if (!edited) {
      edited = specs_.intern(manifest::with_json_changed(*pod.spec, [&](Json& spec) {
        for (const Edit* each : edits_) each->apply(spec);
      }));
    }
    pod.spec = edited;
  }

 private:
  std::vector<const Edit*> edits_;
  absl::flat_hash_map<std::shared_ptr<const PodSpec>, std::shared_ptr<const PodSpec>> edited_;
  Interner<PodSpec> specs_;
};

// Replaces each running pod of the edit's workload that has an affinity term by an edited copy on the same
// node.
void replace_running_pods(schedule::Cluster& cluster, const Edit& edit) {
  SpecEditor editor({&edit});
  for (std::size_t index = cluster.pod_count(); index-- > 0;) {
    const auto old = static_cast<PodId>(index);
    const std::optional<NodeId> node = cluster.state(old).node;
    if (!node || cluster.pod(old).spec->affinity.empty() || cluster.pod(old).workload_name() != edit.object)
      continue;
    auto pod = std::make_shared<Pod>(cluster.pod(old));
    editor.edit(*pod);
    cluster.unbind(old);
    cluster.bind(cluster.add_pod(std::move(pod)), *node);
  }
}

// The result of planning with more nodes or other network settings. Such a plan is made once, and serves
// every workload.
struct Alternative {
  std::string summary;
  std::map<std::string, int> stuck;  // the number of pods that still stay pending, by workload
};

std::map<std::string, int> stuck_by_workload(const capacity::Plan& plan) {
  std::map<std::string, int> counts;
  for (const capacity::StuckPod& stuck : plan.pending) ++counts[stuck.pod->workload_name()];
  return counts;
}

bool lacks_address(const capacity::StuckPod& stuck) {
  return absl::c_any_of(stuck.diagnosis->blockers, [](const schedule::Blocker& blocker) {
    return blocker.rule == schedule::BlockerRule::addresses;
  });
}

// Adds the blockers that keep a pod pending even when node groups grow: a lack of addresses, a group's
// size limit, and the autoscaler's own report. If the advice has no blocker yet, the first one is added
// whatever its rule.
void add_blockers_on_new_nodes(const schedule::Diagnosis& after_growth, Advice& advice) {
  for (const schedule::Blocker& blocker : after_growth.blockers) {
    if (blocker.rule == schedule::BlockerRule::addresses ||
        blocker.rule == schedule::BlockerRule::group_limit ||
        (blocker.rule == schedule::BlockerRule::reported && !advice.blockers.empty() &&
         advice.blockers.back().rule != blocker.rule) ||
        advice.blockers.empty())
      advice.blockers.push_back(blocker);
  }
}

// Finds the remedies for each group of stuck pods, by trying changes on the cluster and rolling them back.
class Adviser {
 public:
  Adviser(schedule::Cluster& cluster, const capacity::Plan& plan, std::uint64_t seed)
      : cluster_(cluster),
        scheduler_(cluster, seed),
        seed_(seed),
        addresses_(cluster.snapshot(), ignored_warnings_),
        stuck_(stuck_by_workload(plan)) {
    for (const capacity::Placement& placement : plan.placements)
      addresses_.start_pod(index_of(cluster.nodes().find(placement.node->name).value()),
                           network::address_need(*placement.pod->spec));
    try_more_nodes();
    if (absl::c_any_of(plan.pending, lacks_address) ||
        absl::c_any_of(despite_more_nodes_, [](const auto& each) { return lacks_address(each.second); }))
      try_other_networks();
  }

  Advice advise(const std::vector<const capacity::StuckPod*>& pods) {
    const capacity::StuckPod& first = *pods.front();
    Advice advice{static_cast<int>(pods.size()), first.diagnosis->blockers};
    const auto add_if_it_helps = [&](const Alternative& alternative) {
      const std::string workload = first.pod->workload_name();
      const auto left = alternative.stuck.find(workload);
      const int placed =
          std::min(advice.pods, stuck_[workload] - (left != alternative.stuck.end() ? left->second : 0));
      if (placed > 0)
        advice.remedies.push_back({EditScope::changes_the_cluster, alternative.summary, placed});
      return placed > 0;
    };
    if (more_nodes_) advice.new_node_helps = add_if_it_helps(*more_nodes_);
    // No change of rules helps a pod that has its node.
    if (!lacks_address(first) && first.pod->node_name.empty()) advise_on_rules(pods, advice);
    const auto grown = despite_more_nodes_.find(first.pod->workload_name());
    if (grown != despite_more_nodes_.end() && !lacks_address(first))
      add_blockers_on_new_nodes(*grown->second.diagnosis, advice);
    if (lacks_address(first) || (grown != despite_more_nodes_.end() && lacks_address(grown->second)))
      absl::c_for_each(other_networks_, add_if_it_helps);
    absl::c_stable_sort(advice.remedies, [&](const Remedy& a, const Remedy& b) {
      return std::pair(a.pods_placed < advice.pods, a.scope) <
             std::pair(b.pods_placed < advice.pods, b.scope);
    });
    return advice;
  }

 private:
  [[nodiscard]] capacity::Plan plan_with_nodes(const Snapshot& snapshot) const {
    schedule::Cluster cluster(snapshot);
    return capacity::make_plan(cluster, {.seed = seed_});
  }

  void try_more_nodes() {
    if (capacity::make_catalog(cluster_.snapshot(), ignored_warnings_).offerings.empty()) return;
    const capacity::Plan grown = plan_with_nodes(cluster_.snapshot());
    for (const capacity::StuckPod& stuck : grown.pending)
      despite_more_nodes_.try_emplace(stuck.pod->workload_name(), stuck);
    std::map<std::string, int> by_place;
    for (const capacity::NewNode& added : grown.new_nodes)
      ++by_place[added.group + (added.node->zone().empty() ? "" : " in " + added.node->zone())];
    std::vector<std::string> places;
    places.reserve(by_place.size());
    for (const auto& [place, count] : by_place) places.push_back(fmt::format("{} of {}", count, place));
    more_nodes_ = {fmt::format("add the {} that kubestow plan finds for all stuck pods ({})",
                               counted(grown.new_nodes.size(), "node"), some_of(places)),
                   stuck_by_workload(grown)};
  }

  // Plans the input again with each of several changes that give pods more addresses.
  void try_other_networks() {
    const auto attempt = [&](const char* summary, const auto& change) {
      Snapshot changed = cluster_.snapshot();
      changed.address_failures.clear();
      change(changed);
      const capacity::Plan plan = plan_with_nodes(changed);
      other_networks_.push_back(
          {summary + (plan.new_nodes.empty() ? "" : ", and add " + counted(plan.new_nodes.size(), "node")),
           stuck_by_workload(plan)});
    };
    // Bound pods that have already failed to get an address are not placed again, so a new plan could show no
    // remedy for them.
    if (!cluster_.snapshot().address_failures.empty()) return;
    if (&network::usual_address_model(cluster_.snapshot()) == &network::kVpcCni) {
      attempt("set WARM_IP_TARGET=1 on aws-node",
              [](Snapshot& snapshot) { network::set_cni_setting(snapshot, "WARM_IP_TARGET", "1"); });
      attempt("set ENABLE_PREFIX_DELEGATION=true on aws-node", [](Snapshot& snapshot) {
        network::set_cni_setting(snapshot, "ENABLE_PREFIX_DELEGATION", "true");
      });
    }
    if (cluster_.snapshot().subnets.empty()) return;
    attempt("give the pods of each subnet 4,096 more addresses", [](Snapshot& snapshot) {
      for (Subnet& subnet : snapshot.subnets) subnet.available = subnet.available.value_or(0) + 4096;
    });
  }

  // Returns how many of the pods get a node with these edits, less the pods of their own workload that they
  // preempt. The cluster is rolled back when `fork` is destroyed.
  int attempt(const std::vector<const capacity::StuckPod*>& pods, const std::vector<const Edit*>& edits) {
    const capacity::Catalog no_groups;
    const capacity::ClusterFork base(scheduler_, no_groups, addresses_);
    capacity::ClusterFork fork = base.branch();
    std::vector<Pod> copies;
    copies.reserve(pods.size());
    for (const capacity::StuckPod* stuck : pods) copies.push_back(*stuck->pod);
    std::vector<const Edit*> own_edits;
    for (const Edit* edit : edits) {
      if (edit->apply_to_cluster) edit->apply_to_cluster(cluster_, copies);
      if (edit->replaces_running_pods) replace_running_pods(cluster_, *edit);
      if (edit->object == copies.front().workload_name()) own_edits.push_back(edit);
    }
    SpecEditor editor(std::move(own_edits));
    capacity::Outcome outcome;
    for (Pod& pod : copies) {
      editor.edit(pod);
      outcome.pending.push_back(cluster_.add_pod(std::make_shared<const Pod>(std::move(pod))));
    }
    const std::vector<PodId> tried = outcome.pending;
    capacity::schedule_pending(fork, outcome, schedule::Preempt::yes);
    // A workload gains nothing by preempting its own replicas.
    const auto own_victims = absl::c_count_if(outcome.evicted, [&](const auto& victim) {
      return cluster_.pod(victim.pod).workload_name() == pods.front()->pod->workload_name();
    });
    return static_cast<int>(
        absl::c_count_if(outcome.placed,
                         [&](PodId pod) { return pod >= tried.front() && pod <= tried.back(); }) -
        own_victims);
  }

  // Tries all the edits together, and then drops each one that is not needed, from the largest scope down.
  // Adds the rest as one remedy if at least two remain.
  void try_together(const std::vector<const capacity::StuckPod*>& pods, const std::vector<Edit>& edits,
                    Advice& advice) {
    std::vector<const Edit*> needed;
    needed.reserve(edits.size());
    for (const Edit& edit : edits) needed.push_back(&edit);
    const int placed = attempt(pods, needed);
    if (placed <= 0) return;
    for (std::size_t index = needed.size(); index-- > 0;) {
      std::vector<const Edit*> fewer = needed;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
      if (attempt(pods, fewer) >= placed) needed = std::move(fewer);
    }
    if (needed.size() < 2) return;
    Remedy& remedy = advice.remedies.emplace_back(Remedy{needed.back()->scope, "", placed});
    for (const Edit* edit : needed)
      remedy.summary += (remedy.summary.empty() ? "" : ", and ") + edit->summary;
  }

  void advise_on_rules(const std::vector<const capacity::StuckPod*>& pods, Advice& advice) {
    const capacity::StuckPod& first = *pods.front();
    const schedule::Cluster::Checkpoint start = cluster_.checkpoint();
    const PodId pod = cluster_.add_pod(first.pod);
    if (std::vector<schedule::Blocker> blockers = minimal_blockers(scheduler_, pod); !blockers.empty())
      advice.blockers = std::move(blockers);
    const std::vector<Edit> edits = remedy_edits(scheduler_, pod, *first.diagnosis);
    cluster_.rollback(start);
    if (const auto zones =
            more_nodes_ ? std::vector<std::string>{} : zones_where_a_new_node_helps(scheduler_, first.pod);
        !zones.empty()) {
      advice.new_node_helps = true;
      advice.remedies.push_back(
          {EditScope::changes_the_cluster,
           "add a node like the others" + (zones.front().empty() ? "" : " in one of: " + some_of(zones)), 1});
    }
    for (const Edit& edit : edits) {
      if (const int placed = attempt(pods, {&edit}); placed > 0)
        advice.remedies.push_back({edit.scope, edit.summary, placed});
    }
    if (edits.size() > 1 && absl::c_none_of(advice.remedies, [&](const Remedy& remedy) {
          return remedy.pods_placed == advice.pods;
        }))
      try_together(pods, edits, advice);
  }

  schedule::Cluster& cluster_;
  schedule::Scheduler scheduler_;
  std::uint64_t seed_;
  Warnings ignored_warnings_;
  network::AddressLedger addresses_;
  std::map<std::string, int> stuck_;
  std::optional<Alternative> more_nodes_;
  std::map<std::string, capacity::StuckPod>
      despite_more_nodes_;  // each workload's first pod that stays stuck
  std::vector<Alternative> other_networks_;
};

}  // namespace

std::vector<std::shared_ptr<const Advice>> advise_on(schedule::Cluster& cluster, const capacity::Plan& plan,
                                                     const std::vector<capacity::StuckPod>& stuck,
                                                     std::uint64_t seed) {
  std::vector<std::shared_ptr<const Advice>> all(stuck.size());
  if (stuck.empty()) return all;
  // Pods are grouped by workload and blocking rules. Pods without an owner are grouped only if they share a
  // Diagnosis object.
  std::map<std::tuple<std::string, std::vector<schedule::BlockerRule>, const schedule::Diagnosis*>,
           std::size_t>
      positions;
  std::vector<std::vector<const capacity::StuckPod*>> groups;
  for (const capacity::StuckPod& each : stuck) {
    std::vector<schedule::BlockerRule> rules;
    for (const schedule::Blocker& blocker : each.diagnosis->blockers) rules.push_back(blocker.rule);
    const bool owned = static_cast<bool>(each.pod->workload);
    const auto [position, is_new] = positions.try_emplace(
        {owned ? each.pod->workload_name() : "", rules, owned ? nullptr : each.diagnosis.get()},
        groups.size());
    if (is_new) groups.emplace_back();
    groups[position->second].push_back(&each);
  }
  Adviser adviser(cluster, plan, seed);
  for (const std::vector<const capacity::StuckPod*>& group : groups) {
    const auto advice = std::make_shared<const Advice>(adviser.advise(group));
    for (const capacity::StuckPod* each : group) all[static_cast<std::size_t>(each - stuck.data())] = advice;
  }
  return all;
}

}  // namespace kubestow::advise
