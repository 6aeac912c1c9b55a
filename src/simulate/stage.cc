#include "simulate/stage.h"

#include <absl/algorithm/container.h>

#include "capacity/search.h"

namespace kubestow::simulate {

Stage::Stage(const World& world, Situation situation, const std::vector<PodPtr>& offstage)
    : cast_(world, std::move(situation)), loan_(world), doubles_(cast_.pods.size()) {
  for (const PodPtr& pod : offstage) loan_.lift(pod);
  for (const Part& part : cast_.parts) {
    for (const PodPtr& pod : part.player.team->pods) loan_.lift(pod);
  }
  for (const Role& role : cast_.roles) examples_.push_back(cluster().add_pod(cast_.pods[role.slots.first]));
  homes_ = std::make_unique<Homes>(cast_, cluster(), examples_);
  script_ = make_script(cast_, *homes_);
  empty_ = cluster().checkpoint();
  clear();
}

void Stage::clear() {
  growth_.reset();
  cluster().rollback(empty_);
  for (Double& each : doubles_) each = {{}, {}, std::move(each.terminating_pod), {}};
  disrupted_.clear();
  shown_ = {.homes = std::vector(cast_.opening.homes.size(), kNowhere)};
}

PodId Stage::pod(std::uint32_t slot) {
  std::optional<PodId>& live = doubles_[slot].live;
  return live ? *live : live.emplace(cluster().add_pod(cast_.pods[slot]));
}

// A terminating pod is another shape, since spread rules do not count it.
PodId Stage::id_of(std::uint32_t slot, const Slot& as) {
  if (as.active()) return pod(slot);
  Double& stand_in = doubles_[slot];
  if (!stand_in.terminating_pod) {
    auto copy = std::make_shared<Pod>(*cast_.pods[slot]);
    copy->terminating = true;
    stand_in.terminating_pod = std::move(copy);
  }
  return stand_in.terminating ? *stand_in.terminating
                              : stand_in.terminating.emplace(cluster().add_pod(stand_in.terminating_pod));
}

void Stage::put(std::uint32_t slot, const Slot& wanted) {
  const Slot before = std::exchange(doubles_[slot].shown, wanted);
  if (before.node == wanted.node && (wanted.node == kNowhere || before.active() == wanted.active())) return;
  if (before.node != kNowhere) cluster().unbind(id_of(slot, before));
  if (wanted.node != kNowhere) cluster().bind(id_of(slot, wanted), wanted.node);
}

// Nodes and volumes can only be added, and the journal must not grow for ever.
bool Stage::builds_on_shown(const State& state) const {
  constexpr std::size_t kLongestJournal = 100'000;
  const auto keeps = [](NodeId shown, NodeId wanted) { return shown == kNowhere || shown == wanted; };
  return index_of(cluster().checkpoint()) - index_of(empty_) < kLongestJournal + 8 * doubles_.size() &&
         absl::c_mismatch(shown_.added, state.added).first == shown_.added.end() &&
         absl::c_equal(shown_.homes, state.homes, keeps);
}

void Stage::show_nodes(const State& state) {
  if (shown_.act == state.act && shown_.added.size() == state.added.size()) return;
  while (shown_.added.size() < state.added.size()) {
    if (!growth_) growth_.emplace(scheduler(), cast_.world.catalog(), cast_.world.addresses());
    growth_->add(shown_.added.emplace_back(state.added[shown_.added.size()]));
  }
  shown_.act = state.act;
  const Event event = cast_.situation.event;
  if (event == Event::nothing || event == Event::rollout) return;
  for (auto& [node, before] : std::exchange(disrupted_, {})) cluster().retaint(node, std::move(before));
  const auto disrupt = [&](NodeId node) {
    disrupted_.emplace_back(node, cluster().nodes().share(node));
    cluster().retaint(node, disrupted(cluster().nodes()[node], event));
  };
  if (state.act == 0) return;
  if (event == Event::upgrade) {
    if (state.act <= cast_.world.node_count()) disrupt(static_cast<NodeId>(state.act - 1));
    return;
  }
  cluster().nodes().present().for_each([&](NodeId node) {
    if (cast_.is_hit(node, state)) disrupt(node);
  });
}

void Stage::show_homes(const State& state, std::size_t claim) {
  if (std::exchange(shown_.homes[claim], state.homes[claim]) != state.homes[claim])
    homes_->give_volume(cluster(), claim, state.homes[claim]);
}

void Stage::show(const State& state) {
  if (!builds_on_shown(state)) clear();
  show_nodes(state);
  for (std::size_t claim = 0; claim < state.homes.size(); ++claim) show_homes(state, claim);
  for (std::uint32_t slot = 0; slot < state.slots.size(); ++slot) put(slot, state.slots[slot]);
}

void Stage::show_slot(const State& state, std::uint32_t slot) {
  for (const std::size_t claim : cast_.role(slot).claims) show_homes(state, claim);
  put(slot, state.slots[slot]);
}

bool Stage::fits_somewhere(std::uint32_t slot) {
  return scheduler().would_try(pod(slot)) && !scheduler().filters(pod(slot)).feasible().empty();
}

std::vector<Move> Stage::preemptions(std::uint32_t slot) {
  const PodId id = pod(slot);
  if (!scheduler().would_try(id) || !cluster().has_bound_pod_below(cluster().state(id).priority) ||
      scheduler().filters(id).refusal()) {
    return {};
  }
  const std::vector<schedule::Eviction> choices = scheduler().preemption(id).choices;
  if (choices.empty()) return {};
  absl::flat_hash_map<PodId, std::uint32_t> slots;
  for (std::uint32_t index = 0; index < doubles_.size(); ++index) {
    if (doubles_[index].shown.node != kNowhere) slots[id_of(index, doubles_[index].shown)] = index;
  }
  std::vector<Move> moves;
  std::vector<const Team*> uncast;
  for (const schedule::Eviction& eviction : choices) {
    Move& move = moves.emplace_back(Move{Verb::preempt, slot, eviction.node});
    for (const PodId victim : eviction.victims) {
      if (slots.contains(victim)) {
        move.victims.push_back(slots[victim]);
      } else {
        uncast.push_back(cast_.world.team_of(cluster().pod(victim)));
      }
    }
  }
  if (!uncast.empty()) throw UncastVictims(std::move(uncast));
  return moves;
}

bool Stage::has_tied_victims(const Move& preemption) {
  std::vector<PodId> victims;
  for (const std::uint32_t slot : preemption.victims) victims.push_back(id_of(slot, doubles_[slot].shown));
  return absl::c_any_of(cluster().pods_on(preemption.node), [&](PodId spared) {
    return !absl::c_linear_search(victims, spared) && absl::c_any_of(victims, [&](PodId victim) {
      const Pod& a = cluster().pod(spared);
      const Pod& b = cluster().pod(victim);
      return a.priority() == b.priority() && a.status.started == b.status.started &&
             cluster().state(spared).shape != cluster().state(victim).shape;
    });
  });
}

Move Stage::growth(const State& state, std::int64_t& work) {
  Move move{Verb::grow};
  std::vector<PodId> queue;
  for (std::uint32_t slot = 0; slot < state.slots.size(); ++slot) {
    if (state.slots[slot].phase == Phase::pending && !cast_.pods[slot]->is_daemon())
      queue.push_back(pod(slot));
  }
  if (queue.empty() || cast_.world.catalog().offers.empty()) return move;
  // The planner sees the groups at their present sizes, and gets nothing that works from a lost zone.
  capacity::Catalog catalog = cast_.world.catalog();
  for (const capacity::OfferId offer : state.added) ++catalog.groups[catalog.offers[offer].group].size;
  for (capacity::Offer& offer : catalog.offers) {
    if (state.act > 0 && cast_.situation.zone == cast_.world.zone_index(offer.zone))
      offer.prototype = *disrupted(offer.prototype, Event::outage);
  }
  const capacity::Growth base(scheduler(), catalog, growth_ ? growth_->addresses() : cast_.world.addresses());
  capacity::Replayer replayer(base, std::move(queue), capacity::Placer::scheduler);
  // The plan must not depend on which of a role's pods is the pending one.
  scheduler().break_ties_by_node_name(true);
  const capacity::Purchase purchase = capacity::search_purchase(replayer).best.purchase;
  scheduler().break_ties_by_node_name(false);
  constexpr std::int64_t kPlannerWorkPerStep = 32;
  work += replayer.work() / kPlannerWorkPerStep;
  for (const capacity::OfferId offer : catalog.offer_ids())
    move.offers.insert(move.offers.end(), static_cast<std::size_t>(purchase[offer]), offer);
  return move;
}

}  // namespace kubestow::simulate
