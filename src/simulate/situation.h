#pragma once

#include <string>
#include <vector>

#include "simulate/world.h"

namespace kubestow::simulate {

// What happens once the missing replicas have been placed.
enum class Event : std::uint8_t {
  nothing,
  rollout,  // of the first player
  outage,
  drain,
  upgrade,  // a drain of each node in turn
};

struct Player {
  const Team* team = nullptr;
  int wanted = 0;
  bool may_be_preempted = false;
  bool without_old_pods = false;  // its rollout is played as if the old pods were gone from the start

  // Whether all its pods are bound, and as many as it wants.
  [[nodiscard]] bool is_at_rest() const;
  [[nodiscard]] bool has_surplus() const;
};

// One what-if. Only the players' pods come and go; all others stay where they are.
struct Situation {
  Event event = Event::nothing;
  std::vector<Player> players;
  schedule::NodeSet nodes;          // lost or drained
  std::optional<std::size_t> zone;  // lost, with any node that is added to it beforehand
  bool autoscale = false;

  [[nodiscard]] bool drains() const { return event == Event::drain || event == Event::upgrade; }
  [[nodiscard]] bool rolls(std::size_t player) const { return event == Event::rollout && player == 0; }
};

// The node as the lifecycle controller leaves it when it is lost, or `kubectl drain` when it begins.
std::shared_ptr<const Node> disrupted(const Node& node, Event event);

// False for a pod that tolerates an unreachable node for ever, and so is never replaced.
bool is_evicted_from_lost_node(const Pod& pod);

}  // namespace kubestow::simulate
