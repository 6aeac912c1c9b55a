#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "simulate/baseline.h"
#include "simulate/state.h"

namespace kubestow::simulate {

// The ways in which a node group can be upgraded. Each has a file in this folder.
enum class UpgradeStrategy : std::uint8_t { eks, gke, aks, karpenter, in_place };
inline constexpr std::array<std::string_view, 5> kUpgradeStrategyNames = {"eks", "gke", "aks", "karpenter",
                                                                          "in-place"};
inline std::string_view name_of(UpgradeStrategy strategy) {
  return kUpgradeStrategyNames.at(static_cast<std::size_t>(strategy));
}

// The user's choices for an upgrade. What is not set is as the nodes' provider has it by default.
struct UpgradeSettings {
  std::optional<UpgradeStrategy> strategy;
  std::optional<CountOrPercent> max_surge;
  std::optional<CountOrPercent> max_unavailable;
  bool others_grow = true;  // whether the other groups that have an autoscaler may add nodes
};

// The nodes of one group, which are upgraded together.
struct UpgradedGroup {
  std::string name;
  std::vector<NodeId> nodes;  // never empty
};

// How one provider replaces the nodes of one group. A procedure decides only which of the provider's steps
// may come next; disruptions/upgrade.cc carries them out. Wherever the provider does not promise an order or
// a zone, every choice is listed.
//
// A provider takes minutes for what the scheduler does in seconds. So it takes a step only when no pending
// pod can be placed, and the autoscaler has had its turn. It does not wait for pods to become ready.
class Procedure {
 public:
  virtual ~Procedure() = default;

  // Appends the launches and drains that may come next. Retiring an empty node is the same for all providers.
  virtual void add_steps(const State& state, std::vector<Action>& steps) const = 0;

  // Whether the group's old nodes give way to those of `replacements`.
  [[nodiscard]] bool replaces_nodes() const { return !reimages && !plans_replacements; }

  UpgradedGroup group;
  UpgradeStrategy strategy{};
  std::string provider;  // as a sentence names it
  std::string timeout;   // what the provider does about a drain that hangs, in words that follow its name
  int max_surge = 0;
  int max_unavailable = 0;
  int most_extra_nodes = 0;  // at one time, beyond the group's size
  int most_moves = 0;        // the number of times that the provider could evict the same replica

  bool forces = false;           // whether it deletes the pods of a drain that hangs, rather than give up
  bool ignores_budgets = false;  // whether it deletes pods without asking the eviction API
  bool obeys_do_not_disrupt = false;
  bool needs_empty_nodes = false;  // whether it gives up on a node to which an evicted pod has returned
  bool cordons_all = false;        // whether every old node is cordoned at the start
  bool reimages = false;           // whether a drained node comes back as itself
  bool plans_replacements =
      false;  // whether the node planner picks the new nodes, for the pods of each old one

  std::map<NodeId, capacity::OfferingId> replacements;  // for each old node, unless the planner picks them
  std::vector<capacity::OfferingId>
      sure_surge;                            // further nodes that are there until the last old one has gone
  std::map<NodeId, std::string> held_nodes;  // those that the provider never begins to drain, and why
  bool may_run_short_of_addresses = false;   // whether a subnet might be unable to supply the new nodes' pods
  IdVector<capacity::GroupId, char>
      closed_groups;     // non-zero for the groups that no autoscaler grows meanwhile
  std::int64_t now = 0;  // the time of the input, as in Snapshot::latest_time()

 protected:
  Procedure(const Baseline& baseline, UpgradedGroup its_group)
      : group(std::move(its_group)), baseline_(baseline) {}

  [[nodiscard]] const Baseline& baseline() const { return baseline_; }
  [[nodiscard]] int size() const { return static_cast<int>(group.nodes.size()); }
  // Sets `max_surge` and `max_unavailable`. Throws InputError if both are 0.
  void set_limits(const UpgradeSettings& settings, int default_surge, int default_unavailable);
  // Fills `replacements` with the offering that is most like each node. Throws InputError if there is none.
  void find_replacements();
  // Sets `reimages`, unless the new nodes are of another type.
  void reimage_if_alike();
  // Returns the replacement of the first node in each zone, by index into Baseline::zones().
  [[nodiscard]] std::map<std::size_t, capacity::OfferingId> offerings_by_zone() const;

  // How many of some further nodes the subnets have addresses for.
  struct Surge {
    int nodes = 0;
    std::string shortage;  // why the next one cannot be created; empty if all can
  };
  // Tries the nodes in order, beside the present ones, and notes in `may_run_short_of_addresses` if their
  // pods might get none.
  Surge try_surge(const std::vector<capacity::OfferingId>& offerings);

  [[nodiscard]] static std::vector<NodeId> nodes_in(const State& state,
                                                    std::initializer_list<NodePhase> phases);
  // The number of nodes that are drained or deleted ahead of their replacements.
  [[nodiscard]] static int unavailable_in(const State& state);
  // Appends the launch of each awaited node's replacement.
  void add_awaited_launches(const State& state, std::vector<Action>& steps) const;
  static Action drain(NodeId node, NodePhase phase, std::vector<capacity::OfferingId> launched_first = {});
  static Action launch(std::vector<capacity::OfferingId> offerings, NodePhase phase);

 private:
  const Baseline& baseline_;
};

std::unique_ptr<Procedure> make_eks_upgrade(const Baseline& baseline, UpgradedGroup group,
                                            const UpgradeSettings& settings);
std::unique_ptr<Procedure> make_gke_upgrade(const Baseline& baseline, UpgradedGroup group,
                                            const UpgradeSettings& settings);
std::unique_ptr<Procedure> make_aks_upgrade(const Baseline& baseline, UpgradedGroup group,
                                            const UpgradeSettings& settings);
std::unique_ptr<Procedure> make_karpenter_drift(const Baseline& baseline, UpgradedGroup group,
                                                const UpgradeSettings& settings);
std::unique_ptr<Procedure> make_in_place_upgrade(const Baseline& baseline, UpgradedGroup group,
                                                 const UpgradeSettings& settings);

// Makes the procedure of the settings' strategy, or else of the nodes' provider. The baseline needs
// CatalogOptions::describes_every_group, and must outlive the result. Throws InputError if the provider
// cannot be told.
std::unique_ptr<Procedure> make_procedure(const Baseline& baseline, UpgradedGroup group,
                                          const UpgradeSettings& settings);

}  // namespace kubestow::simulate
