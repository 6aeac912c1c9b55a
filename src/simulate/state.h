#pragma once

#include <cstdint>
#include <vector>

#include "capacity/catalog.h"
#include "model/ids.h"

namespace kubestow::simulate {

inline constexpr auto kNowhere = static_cast<NodeId>(~std::uint32_t{0});

enum class Phase : std::uint8_t {
  absent,
  pending,
  starting,  // bound, and not yet ready. Where nothing waits for that, a pod is ready as it is bound
  ready,
  unready,  // for good
  terminating,
  lost,  // terminating for good, on a node that does not answer
};

enum class Mark : std::uint8_t {
  none,
  to_delete,           // about to be deleted
  eviction_requested,  // a drain wants it evicted
  eviction_blocked,    // an upgrade gave up on evicting it
};

// One pod that exists, or may come to.
struct Slot {
  Phase phase = Phase::absent;
  Mark mark = Mark::none;
  NodeId node = kNowhere;

  [[nodiscard]] bool present() const { return phase != Phase::absent; }
  [[nodiscard]] bool active() const { return present() && phase < Phase::terminating; }
  [[nodiscard]] bool bound() const { return phase > Phase::pending; }
  [[nodiscard]] bool running() const { return active() && bound(); }
  auto operator<=>(const Slot&) const = default;
};

// All that can differ between two moments of one situation.
struct State {
  std::vector<Slot> slots;
  std::vector<NodeId> volume_nodes;         // where the volume of each floating claim was made
  std::vector<capacity::OfferingId> added;  // nodes, in the order of their ids
  std::uint32_t epoch = 0;                  // 0 before the event. An upgrade takes one more for each node
  int old_wanted = 0;                       // by the old ReplicaSets of a Deployment that rolls
};

enum class ActionKind : std::uint8_t {
  create,  // only where a quota may refuse; other pods are created as soon as they are wanted
  bind,
  preempt,  // the victims go, and the pod takes their place
  start,
  scale_down_old,  // a Deployment lowers the size of its old ReplicaSets
  mark_for_deletion,
  stop,
  evict,
  finish_termination,
  add_nodes,
  next_epoch,  // to the next act
};
inline constexpr std::size_t kActionKindCount = 11;

struct Action {
  ActionKind kind{};
  std::uint32_t slot = 0;  // for shrink, the new size
  NodeId node = kNowhere;
  std::vector<std::uint32_t> victims;
  std::vector<capacity::OfferingId> offerings;
};

// From a cast's opening to an end.
using Run = std::vector<Action>;

}  // namespace kubestow::simulate
