#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <rapidcheck.h>

#include <numeric>

#include "schedule/scheduler.h"
#include "support/random_model.h"
#include "support/twin.h"

namespace kubestow::test {
namespace {

// Makes the same changes to the engine and to its twin, and compares all their answers.
class Lockstep {
 public:
  explicit Lockstep(std::uint64_t seed)
      : model_(seed), dice_(seed), cluster_(snapshot_), scheduler_(cluster_, seed) {
    state_.twin.snapshot = &snapshot_;
    // Some clusters cross a 64-node word, and have zones large enough to be kept as bitsets.
    for (int count = dice_.percent(15) ? dice_.between(55, 70) : dice_.between(0, 9); count > 0; --count)
      add_node();
    new_shape();
  }

  void step(unsigned choice) {
    using Step = void (Lockstep::*)();
    static constexpr std::array<Step, 16> kSteps = {
        &Lockstep::schedule,      &Lockstep::schedule,      &Lockstep::schedule,   &Lockstep::schedule,
        &Lockstep::schedule,      &Lockstep::new_shape,     &Lockstep::new_shape,  &Lockstep::old_shape,
        &Lockstep::bind_anywhere, &Lockstep::bind_anywhere, &Lockstep::unbind,     &Lockstep::unbind,
        &Lockstep::add_node,      &Lockstep::remove_node,   &Lockstep::checkpoint, &Lockstep::rollback};
    (this->*kSteps[choice % kSteps.size()])();
    // Sometimes several changes go by before the scheduler catches up.
    if (dice_.percent(70)) compare();
  }

 private:
  struct State {
    TwinCluster twin;
    std::vector<PodId> bound;  // parallel to the twin's
    PodId next{};
  };

  template <typename T>
  std::size_t any_index(const std::vector<T>& items) {
    return static_cast<std::size_t>(dice_.between(0, static_cast<int>(items.size()) - 1));
  }
  NodeId id_of(const Node& node) { return cluster_.nodes().find(node.name).value(); }

  void add_node() { cluster_.add_node(state_.twin.nodes.emplace_back(model_.node())); }

  void remove_node() {
    auto& nodes = state_.twin.nodes;
    if (nodes.empty()) return;
    const auto node = nodes[any_index(nodes)];
    cluster_.remove_node(id_of(*node));
    for (std::size_t index = state_.bound.size(); index-- > 0;) {
      if (state_.twin.bound[index].second == node.get()) forget(index);
    }
    std::erase(nodes, node);
  }

  void forget(std::size_t index) {
    state_.bound.erase(state_.bound.begin() + static_cast<std::ptrdiff_t>(index));
    state_.twin.bound.erase(state_.twin.bound.begin() + static_cast<std::ptrdiff_t>(index));
  }

  void queue_replica_of(const Pod& example) {
    auto replica = std::make_shared<Pod>(example);
    replica->name = "replica-" + std::to_string(cluster_.pod_count());
    state_.next = cluster_.add_pod(std::move(replica));
  }
  void new_shape() { queue_replica_of(*shapes_.emplace_back(model_.pod())); }
  void old_shape() { queue_replica_of(*shapes_[any_index(shapes_)]); }

  void bind(NodeId node) {
    const PodPtr pod = cluster_.state(state_.next).pod;
    scheduler_.place(state_.next, node);
    state_.bound.push_back(state_.next);
    state_.twin.bound.emplace_back(pod, &cluster_.nodes()[node]);
    queue_replica_of(*pod);
  }
  void schedule() {
    if (const std::optional<NodeId> node = scheduler_.choose(state_.next)) bind(*node);
  }
  void bind_anywhere() {
    if (!state_.twin.nodes.empty()) bind(id_of(*state_.twin.nodes[any_index(state_.twin.nodes)]));
  }
  void unbind() {
    if (state_.bound.empty()) return;
    const std::size_t index = any_index(state_.bound);
    cluster_.unbind(state_.bound[index]);
    forget(index);
  }

  void checkpoint() { saved_.emplace_back(cluster_.checkpoint(), state_); }
  void rollback() {
    if (saved_.empty()) return;
    saved_.resize(any_index(saved_) + 1);
    cluster_.rollback(saved_.back().first);
    state_ = saved_.back().second;
  }

  void compare() {
    const Pod& pod = cluster_.pod(state_.next);
    RC_ASSERT(cluster_.nodes().present().size() == std::ssize(state_.twin.nodes));
    for (const auto& node : state_.twin.nodes) {
      std::vector<schedule::ReasonCode> reasons;
      for (const schedule::Reason& reason : scheduler_.filters(state_.next).check(id_of(*node)))
        reasons.push_back(reason.code);
      std::sort(reasons.begin(), reasons.end());
      RC_ASSERT(reasons == twin_reasons(state_.twin, pod, *node));
    }
    const std::map<std::string, TwinScores> expected = twin_scores(state_.twin, pod);
    const std::vector<schedule::ScoreBreakdown> scores = scheduler_.scores(state_.next);
    RC_ASSERT(scores.size() == expected.size());
    const std::optional<NodeId> chosen = scheduler_.choose(state_.next);
    int best_total = -1;
    int chosen_total = -1;
    for (const schedule::ScoreBreakdown& each : scores) {
      const auto& twin = expected.at(cluster_.nodes()[each.node].name).values;
      RC_ASSERT(each.weighted.values == twin);
      RC_ASSERT(each.total == std::accumulate(twin.begin(), twin.end(), 0,
                                              [](int sum, auto score) { return sum + score.value_or(0); }));
      best_total = std::max(best_total, each.total);
      if (each.node == chosen) chosen_total = each.total;
    }
    RC_ASSERT(chosen_total == best_total);
  }

  RandomModel model_;
  Dice dice_;
  Snapshot snapshot_ = RandomModel::surroundings();
  schedule::Cluster cluster_;
  schedule::Scheduler scheduler_;
  State state_;
  std::vector<PodPtr> shapes_;
  std::vector<std::pair<schedule::Cluster::Checkpoint, State>> saved_;
};

bool engine_equals_twin() {
  return rc::check([] {
    Lockstep lockstep(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>())));
    const auto choice = rc::gen::resize(100, rc::gen::inRange(0U, 16U));
    for (const unsigned step : *rc::gen::container<std::vector<unsigned>>(choice)) lockstep.step(step);
  });
}

TEST(Engine, EqualsTheTwinAfterAnyChangesWithEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_TRUE(engine_equals_twin()) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace kubestow::test
