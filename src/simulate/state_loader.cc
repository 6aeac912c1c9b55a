#include "simulate/state_loader.h"

#include <absl/algorithm/container.h>

#include "capacity/shortlist.h"
#include "schedule/filters/resources.h"
#include "simulate/upgrades/procedure.h"

namespace kubestow::simulate {
namespace {

bool is_deleted(NodePhase phase) { return phase == NodePhase::awaited || phase == NodePhase::deleted; }

}  // namespace

StateLoader::StateLoader(const Baseline& baseline, Scenario scenario,
                         const std::vector<PodPtr>& excluded_pods)
    : layout_(baseline, std::move(scenario)), lease_(baseline), slot_pods_(layout_.pods.size()) {
  for (const PodPtr& pod : excluded_pods) lease_.detach(pod);
  for (const Participant& participant : layout_.participants) {
    for (const PodPtr& pod : participant.spec.group->pods) lease_.detach(pod);
  }
  for (const SlotClass& slot_class : layout_.slot_classes)
    examples_.push_back(cluster().add_pod(layout_.pods[slot_class.slots.first]));
  volume_topology_ = std::make_unique<VolumeTopology>(layout_, cluster(), examples_);
  transitions_ = make_transitions(layout_, *volume_topology_);
  empty_ = cluster().checkpoint();
  clear();
}

void StateLoader::clear() {
  fork_.reset();
  cluster().rollback(empty_);
  for (SlotPods& each : slot_pods_) each = {{}, {}, std::move(each.terminating_pod)};
  disrupted_.clear();
  slot_of_.clear();
  loaded_ = {.slots = std::vector<Slot>(slot_pods_.size()),
             .volume_nodes = std::vector(layout_.initial_state.volume_nodes.size(), kNoNode)};
}

PodId StateLoader::pod(std::uint32_t slot) {
  std::optional<PodId>& live = slot_pods_[slot].live;
  if (!live) slot_of_[live.emplace(cluster().add_pod(layout_.pods[slot]))] = slot;
  return live.value();
}

// The cluster's id for the slot's pod in the phase of `as`. A terminating pod is a separate pod with another
// shape, since spread rules do not count it.
PodId StateLoader::id_of(std::uint32_t slot, const Slot& as) {
  if (as.active()) return pod(slot);
  SlotPods& pods = slot_pods_[slot];
  if (!pods.terminating_pod) {
    auto copy = std::make_shared<Pod>(*layout_.pods[slot]);
    copy->terminating = true;
    pods.terminating_pod = std::move(copy);
  }
  if (!pods.terminating) slot_of_[pods.terminating.emplace(cluster().add_pod(pods.terminating_pod))] = slot;
  return pods.terminating.value();
}

// Loads one slot. The cluster sees only a pod's node and whether it terminates, so other changes cost
// nothing.
void StateLoader::put(std::uint32_t slot, const Slot& wanted) {
  const Slot before = std::exchange(loaded_.slots[slot], wanted);
  if (before.node == wanted.node && (wanted.node == kNoNode || before.active() == wanted.active())) return;
  if (before.node != kNoNode) cluster().unbind(id_of(slot, before));
  if (wanted.node != kNoNode) cluster().bind(id_of(slot, wanted), wanted.node);
}

// Whether `state` can be loaded without clear(). Nodes and volumes can only be added to the loaded state, a
// deleted node cannot come back, and the cluster's undo journal must not grow for ever.
bool StateLoader::builds_on_loaded(const State& state) const {
  constexpr std::size_t kLongestJournal = 100'000;
  const auto keeps = [](NodeId loaded, NodeId wanted) { return loaded == kNoNode || loaded == wanted; };
  return index_of(cluster().checkpoint()) - index_of(empty_) < kLongestJournal + 8 * slot_pods_.size() &&
         absl::c_mismatch(loaded_.added, state.added).first == loaded_.added.end() &&
         std::equal(
             loaded_.node_phases.begin(), loaded_.node_phases.end(), state.node_phases.begin(),
             [](NodePhase loaded, NodePhase wanted) { return !is_deleted(loaded) || is_deleted(wanted); }) &&
         absl::c_equal(loaded_.volume_nodes, state.volume_nodes, keeps);
}

capacity::ClusterFork& StateLoader::fork() {
  if (fork_) return *fork_;
  fork_.emplace(scheduler(), layout_.baseline.catalog(), layout_.baseline.addresses());
  if (layout_.scenario.procedure) fork_->close_groups(layout_.scenario.procedure->closed_groups);
  return *fork_;
}

// Adds the state's new nodes, and taints or cordons the nodes that are closed in it.
void StateLoader::load_nodes(const State& state) {
  if (loaded_.epoch == state.epoch && loaded_.added.size() == state.added.size() &&
      loaded_.node_phases == state.node_phases)
    return;
  while (loaded_.added.size() < state.added.size())
    fork().add(loaded_.added.emplace_back(state.added[loaded_.added.size()]));
  loaded_.epoch = state.epoch;
  const schedule::NodeSet closed = layout_.closed_nodes(state);
  std::erase_if(disrupted_, [&](const auto& each) {
    if (!closed.contains(each.first)) cluster().retaint(each.first, each.second);
    return !closed.contains(each.first);
  });
  closed.for_each([&](NodeId node) {
    if (disrupted_.try_emplace(node, cluster().nodes().share(node)).second)
      cluster().retaint(node, disrupted(cluster().nodes()[node], layout_.scenario.disruption));
  });
}

// The simulated pods must have left the nodes.
void StateLoader::remove_deleted_nodes(const State& state) {
  if (loaded_.node_phases == state.node_phases) return;
  loaded_.node_phases = state.node_phases;
  cluster().nodes().present().for_each([&](NodeId node) {
    if (!is_deleted(state.node_phases[node])) return;
    fork().remove(node, layout_.group_of(node, state));
    fork().addresses().release_node(index_of(node));
  });
}

void StateLoader::load_volume(const State& state, std::size_t claim) {
  if (std::exchange(loaded_.volume_nodes[claim], state.volume_nodes[claim]) != state.volume_nodes[claim])
    volume_topology_->give_volume(cluster(), claim, state.volume_nodes[claim]);
}

void StateLoader::load(const State& state) {
  if (!builds_on_loaded(state)) clear();
  load_nodes(state);
  for (std::size_t claim = 0; claim < state.volume_nodes.size(); ++claim) load_volume(state, claim);
  const std::span wanted = state.slots;
  const std::span loaded = loaded_.slots;
  for (std::uint32_t slot = 0; slot < wanted.size(); ++slot) {
    if (loaded[slot].node != wanted[slot].node || loaded[slot].phase != wanted[slot].phase)
      put(slot, wanted[slot]);
  }
  remove_deleted_nodes(state);
}

void StateLoader::load_slot(const State& state, std::uint32_t slot) {
  for (const std::size_t claim : layout_.slot_class(slot).claims) load_volume(state, claim);
  put(slot, state.slots[slot]);
}

bool StateLoader::fits_somewhere(std::uint32_t slot) {
  return scheduler().would_try(pod(slot)) && !scheduler().filters(pod(slot)).feasible().empty();
}

bool StateLoader::has_possible_node(std::uint32_t slot) {
  has_possible_node_.resize(examples_.size());
  std::optional<bool>& known = has_possible_node_[layout_.class_of_slot[slot]];
  if (known) return *known;
  const PodId example = examples_[layout_.class_of_slot[slot]];
  const auto eligibility = workload::NodeEligibility::for_scheduler(*cluster().pod(example).spec,
                                                                    cluster().shape(example).profile);
  return known.emplace(absl::c_any_of(layout_.baseline.search_order(), [&](NodeId node) {
    const auto is_enough = [&](const schedule::ResourceAmount& need) {
      return need.amount <= cluster().resources().allocatable(need.resource)[node];
    };
    return absl::c_all_of(schedule::checked_requests(cluster(), example), is_enough) &&
           eligibility.selects(layout_.baseline.node(node));
  }));
}

std::vector<Action> StateLoader::preemptions(std::uint32_t slot) {
  const PodId id = pod(slot);
  if (!scheduler().would_try(id) || !cluster().has_bound_pod_below(cluster().state(id).priority) ||
      scheduler().filters(id).prefilter_reason()) {
    return {};
  }
  std::vector<Action> actions;
  for (const schedule::PreemptionCandidate& eviction : scheduler().preemption(id).choices) {
    Action& action = actions.emplace_back(Action{ActionKind::preempt, slot, eviction.node});
    for (const PodId victim : eviction.victims) {
      const auto found = slot_of_.find(victim);
      if (found == slot_of_.end()) throw UnsimulatedVictims();
      action.victims.push_back(found->second);
    }
  }
  return actions;
}

bool StateLoader::has_tied_victims(const Action& preemption) {
  std::vector<PodId> victims;
  for (const std::uint32_t slot : preemption.victims) victims.push_back(id_of(slot, loaded_.slots[slot]));
  return absl::c_any_of(cluster().pods_on(preemption.node), [&](PodId spared) {
    return !absl::c_linear_search(victims, spared) && absl::c_any_of(victims, [&](PodId victim) {
      const Pod& a = cluster().pod(spared);
      const Pod& b = cluster().pod(victim);
      return a.priority() == b.priority() && a.status.started == b.status.started &&
             cluster().state(spared).shape != cluster().state(victim).shape;
    });
  });
}

capacity::ClusterFork StateLoader::branch() {
  const bool has_lost_zone = loaded_.epoch > 0 && layout_.scenario.zone;
  fork().close_zone(has_lost_zone ? &layout_.baseline.zones()[*layout_.scenario.zone] : nullptr);
  return fork().branch();
}

capacity::Estimates& StateLoader::estimates() {
  return estimates_ ? *estimates_ : estimates_.emplace(fork(), layout_.baseline.shortlist());
}

capacity::Estimates& StateLoader::estimates_for(const State& state, const std::vector<PodId>& queue) {
  constexpr std::size_t kMostKept = 32;
  std::vector<ShapeId> shapes;
  shapes.reserve(queue.size());
  for (const PodId pod : queue) shapes.push_back(cluster().state(pod).shape);
  const std::tuple key(state.epoch, state.added, std::move(shapes));
  if (const auto known = estimates_by_queue_.find(key); known != estimates_by_queue_.end())
    return known->second;
  if (estimates_by_queue_.size() == kMostKept) estimates_by_queue_.clear();
  const capacity::ClusterFork base = branch();
  return estimates_by_queue_.try_emplace(key, base, capacity::shortlist(base, queue)).first->second;
}

bool StateLoader::is_scheduler_idle(const State& state) {
  std::optional<std::uint32_t> tried_class;
  for (std::uint32_t slot = 0; slot < state.slots.size(); ++slot) {
    if (state.slots[slot].phase != Phase::pending ||
        std::exchange(tried_class, layout_.class_of_slot[slot]) == layout_.class_of_slot[slot])
      continue;
    if (fits_somewhere(slot) || !preemptions(slot).empty()) return false;
  }
  return true;
}

std::vector<capacity::OfferingId> StateLoader::nodes_for(std::vector<PodId> pods) {
  if (layout_.baseline.catalog().offerings.empty()) return {};
  return search_new_nodes(branch(), std::move(pods)).offerings;
}

Action StateLoader::plan_new_nodes(const State& state, std::int64_t& work) {
  Action action{ActionKind::add_nodes};
  std::vector<PodId> queue;
  for (std::uint32_t slot = 0; slot < state.slots.size(); ++slot) {
    if (state.slots[slot].phase == Phase::pending && !layout_.pods[slot]->is_daemon())
      queue.push_back(pod(slot));
  }
  if (queue.empty() || layout_.baseline.catalog().offerings.empty()) return action;
  for (const auto& [earlier, plan] : plans_) {
    if (earlier == state) return plan;
  }
  constexpr std::size_t kMostSlotsToSearch = 64;
  const bool searches = state.slots.size() <= kMostSlotsToSearch && !layout_.scenario.procedure;
  capacity::Estimates& measured = searches ? estimates_for(state, queue) : estimates();
  capacity::ClusterFork trial = branch();
  NewNodes nodes = searches ? search_new_nodes(trial, std::move(queue), &measured)
                            : pack_onto_new_nodes(trial, std::move(queue), measured);
  work += nodes.steps;
  action.offerings = std::move(nodes.offerings);
  constexpr std::size_t kPlansKept = 8;
  plans_.emplace_front(state, action);
  plans_.resize(std::min(plans_.size(), kPlansKept));
  return action;
}

}  // namespace kubestow::simulate
