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
  doomed,    // about to be deleted
  summoned,  // a drain wants it evicted
  held,      // an upgrade gave up on evicting it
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
  std::vector<NodeId> homes;             // where the volume of each floating claim was made
  std::vector<capacity::OfferId> added;  // nodes, in the order of their ids
  std::uint32_t act = 0;                 // 0 before the event. An upgrade takes one more for each node
  int old_wanted = 0;                    // by the old ReplicaSets of a Deployment that rolls
};

enum class Verb : std::uint8_t {
  create,  // only where a quota may refuse; other pods are created as soon as they are wanted
  bind,
  preempt,  // the victims go, and the pod takes their place
  start,
  shrink,  // a Deployment lowers the size of its old ReplicaSets
  doom,
  stop,
  evict,
  vanish,
  grow,
  advance,  // to the next act
};
inline constexpr std::size_t kVerbCount = 11;

struct Move {
  Verb verb{};
  std::uint32_t slot = 0;  // for shrink, the new size
  NodeId node = kNowhere;
  std::vector<std::uint32_t> victims;
  std::vector<capacity::OfferId> offers;
};

// From a cast's opening to an end.
using Run = std::vector<Move>;

}  // namespace kubestow::simulate
