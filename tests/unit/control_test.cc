// The live loops' decisions, driven by typed events and a clock of the test's own.

#include <gmock/gmock.h>

#include "control/node_drain.h"
#include "control/predicted_move.h"
#include "control/workload_backoff.h"

namespace kubestow::test {
namespace {

using control::NodeDrain;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A cluster's pods as an informer would show them. A pod belongs to the ReplicaSet of its name's first
// letter.
class Timeline {
 public:
  Pod& add(const std::string& name, const std::string& node, bool ready = true) {
    const OwnerRef owner{"ReplicaSet", name.substr(0, 1)};
    auto pod = std::make_shared<Pod>(Pod{.ns = "default",
                                         .name = name,
                                         .uid = name,
                                         .spec = std::make_shared<PodSpec>(),
                                         .node_name = node,
                                         .owner = owner,
                                         .workload = owner,
                                         .status = {.ready = ready, .ready_since = now},
                                         .created = now});
    return *(by_name[name] = pod);
  }
  [[nodiscard]] std::vector<PodPtr> pods() const {
    std::vector<PodPtr> all;
    all.reserve(by_name.size());
    for (const auto& [name, pod] : by_name) all.push_back(pod);
    return all;
  }
  [[nodiscard]] control::EvictedPod eviction_of(const std::string& name, int min_ready_seconds = 0) const {
    return control::evicted_pod(*by_name.at(name), pods(), min_ready_seconds, now);
  }

  std::int64_t now = 10'000;
  std::map<std::string, std::shared_ptr<Pod>> by_name;
};

// The drain of node n, which has the pods a1, a2 and b1.
class NodeDrainTest : public testing::Test, public Timeline {
 protected:
  NodeDrainTest() {
    for (const char* name : {"a1", "a2", "b1"}) add(name, "n");
    now += 6;
  }

  // These return the command in words.
  std::string send(const NodeDrain::Event& event) {
    const NodeDrain::Command command = drain_.handle(event, now);
    if (const auto* evict = std::get_if<NodeDrain::Evict>(&command)) return "evict " + evict->pods.at(0).pod;
    if (const auto* abandon = std::get_if<NodeDrain::Abandon>(&command))
      return "abandon: " + abandon->cause + (abandon->failed ? "; spare " + abandon->failed->workload : "");
    return std::array{"wait", "prove", "", "evict daemons", "terminate"}.at(command.index());
  }
  std::string observe() {
    const std::vector<PodPtr> all = pods();
    std::vector<PodPtr> daemons = all;
    std::erase_if(daemons, [](const PodPtr& pod) { return !pod->is_daemon(); });
    return send(NodeDrain::PodsObserved{all, daemons, delays_deletion});
  }
  std::string prove(const std::string& next, int min_ready_seconds = 0) {
    return send(NodeDrain::Proved{eviction_of(next, min_ready_seconds)});
  }

  void evict(const std::string& name, int min_ready_seconds = 0) {
    ASSERT_EQ(prove(name, min_ready_seconds), "evict " + name);
    send(NodeDrain::EvictionAnswered{name, ""});
    by_name.erase(name);
  }
  // Leaves the node without pods, and with a proof.
  void empty_node() {
    by_name.clear();
    send(NodeDrain::Proved{});
  }

  bool delays_deletion = false;

 private:
  NodeDrain drain_{"n",
                   {.delay_after_taint = 5,
                    .eviction_time = 120,
                    .replacement_timeout = 300,
                    .termination_grace = 60,
                    .expendable_below = -10,
                    .deletion_delay = 120},
                   now};
};

TEST_F(NodeDrainTest, EvictsInTheProvedOrderAndWaitsForEachReplacement) {
  now -= 1;
  EXPECT_EQ(observe(), "wait");
  EXPECT_EQ(prove("a1"), "wait");
  now += 1;
  EXPECT_EQ(observe(), "prove");
  evict("a1");
  EXPECT_EQ(observe(), "wait");
  add("a3", "", false);
  EXPECT_EQ(observe(), "wait");
  EXPECT_EQ(prove("b1"), "wait");
  add("a3", "m", false);
  EXPECT_EQ(observe(), "prove");
  EXPECT_EQ(prove("a2"), "wait");
  evict("b1");
  add("a3", "m");
  add("b2", "m");
  EXPECT_EQ(observe(), "prove");
  evict("a2");
  add("a4", "m", false);
  EXPECT_EQ(observe(), "wait");
  add("a4", "m");
  EXPECT_EQ(observe(), "terminate");
}

TEST_F(NodeDrainTest, WaitsForMinReadySeconds) {
  evict("a1", 30);
  add("a3", "m");
  now += 30;
  observe();
  EXPECT_EQ(prove("a2"), "wait");
  now += 1;
  observe();
  EXPECT_EQ(prove("a2"), "evict a2");
}

TEST_F(NodeDrainTest, GivesUpAndSparesTheWorkloadIfNoReplacementComes) {
  evict("a1");
  now += 300;
  EXPECT_EQ(observe(), "wait");
  now += 1;
  EXPECT_EQ(observe(), "abandon: no pod has come to replace default/a1; spare ReplicaSet/default/a");
}

TEST_F(NodeDrainTest, GivesUpOnAReplacementThatNeverBecomesReady) {
  evict("a1");
  add("a3", "m", false);
  now += 301;
  EXPECT_THAT(observe(), HasSubstr("default/a3, which replaces a1, has not become ready; spare"));
}

TEST_F(NodeDrainTest, DoesNotEvictAReplacementThatHasReturned) {
  evict("a1");
  add("a3", "n");
  EXPECT_THAT(observe(), HasSubstr("has returned to the node; spare ReplicaSet/default/a"));
}

TEST_F(NodeDrainTest, WaitsOnlyForABudgetWhenTheProofIsLost) {
  evict("a1");
  add("a3", "m");
  observe();
  EXPECT_EQ(send(NodeDrain::NotProved{"the budget", true}), "wait");
  EXPECT_EQ(send(NodeDrain::NotProved{"no room", false}), "abandon: no room");
  now += 120;
  EXPECT_EQ(send(NodeDrain::NotProved{"the budget", true}), "abandon: the budget");
}

TEST_F(NodeDrainTest, RepeatsARefusedEvictionForALimitedTime) {
  prove("a1");
  EXPECT_EQ(send(NodeDrain::EvictionAnswered{"a1", "429"}), "wait");
  now += 9;
  EXPECT_EQ(prove("a1"), "wait");
  now += 111;
  EXPECT_EQ(prove("a1"), "evict a1");
  EXPECT_THAT(send(NodeDrain::EvictionAnswered{"a1", "429"}), HasSubstr("cannot be evicted: 429; spare"));
}

TEST_F(NodeDrainTest, GivesUpOnAPodThatOutlastsItsGracePeriod) {
  by_name.clear();
  Pod& stuck = add("stuck", "n");
  stuck.spec = std::make_shared<PodSpec>(PodSpec{.priority = -100});
  observe();
  EXPECT_EQ(send(NodeDrain::Proved{}), "evict stuck");
  send(NodeDrain::EvictionAnswered{"stuck", ""});
  stuck.terminating = true;
  EXPECT_EQ(observe(), "wait");
  now += 90;
  EXPECT_EQ(observe(), "abandon: pod default/stuck has not ended within its grace period");
}

TEST_F(NodeDrainTest, GivesDaemonsTheirGracePeriod) {
  empty_node();
  add("logs", "n").owner.kind = "DaemonSet";
  EXPECT_EQ(observe(), "evict daemons");
  now += 29;
  EXPECT_EQ(observe(), "wait");
  now += 1;
  EXPECT_EQ(observe(), "terminate");
}

TEST_F(NodeDrainTest, WaitsALimitedTimeForDelayDeletionAnnotations) {
  empty_node();
  delays_deletion = true;
  EXPECT_EQ(observe(), "wait");
  delays_deletion = false;
  EXPECT_EQ(observe(), "terminate");
  delays_deletion = true;
  now += 120;
  EXPECT_EQ(observe(), "terminate");
}

TEST_F(NodeDrainTest, FollowsAnEvictionThatHappenedDespiteAnError) {
  prove("a1");
  send(NodeDrain::EvictionAnswered{"a1", "504"});
  by_name.at("a1")->terminating = true;
  observe();
  EXPECT_EQ(prove("b1"), "wait");
}

TEST_F(NodeDrainTest, WaitsForAPodThatSomethingElseHasJustReplaced) {
  add("a9", "m", false);
  observe();
  EXPECT_EQ(prove("a1"), "wait");
  EXPECT_EQ(prove("b1"), "evict b1");
}

TEST_F(NodeDrainTest, EvictsExpendablePodsLastAndWaitsForThemToEnd) {
  by_name.clear();
  add("filler", "n").spec = std::make_shared<PodSpec>(PodSpec{.priority = -100});
  observe();
  EXPECT_EQ(send(NodeDrain::Proved{}), "evict filler");
  send(NodeDrain::EvictionAnswered{"filler", ""});
  EXPECT_EQ(observe(), "wait");
  by_name.clear();
  EXPECT_EQ(observe(), "terminate");
}

TEST_F(NodeDrainTest, APodThatAFinalizerHoldsDelaysTheNodeOnlyForItsGracePeriod) {
  by_name.clear();
  Pod& held = add("held", "n");
  held.terminating = true;
  held.termination_grace = 20;
  observe();
  send(NodeDrain::Proved{});
  now += 49;
  EXPECT_EQ(observe(), "wait");
  now += 1;
  EXPECT_EQ(observe(), "terminate");
}

TEST(PredictedMove, IsJudgedByWhereAndWhetherItsReplacementComes) {
  using Result = control::MoveOutcome::Result;
  Timeline cluster;
  cluster.add("a1", "n");
  const control::PredictedMove move{cluster.eviction_of("a1", 10), {"m"}};
  const auto after = [&](std::int64_t seconds) {
    return control::judge_move(
               move, cluster.pods(), [](const std::string&) { return "zone"; }, 300, cluster.now + seconds)
        .result;
  };
  EXPECT_EQ(after(30), Result::open);
  EXPECT_EQ(after(31), Result::refused);
  cluster.by_name.at("a1")->terminating = true;
  EXPECT_EQ(after(800), Result::open);
  cluster.by_name.clear();
  EXPECT_EQ(after(301), Result::not_replaced);
  cluster.add("a2", "", false);
  EXPECT_EQ(after(300), Result::open);
  EXPECT_EQ(after(301), Result::mispredicted);
  cluster.add("a2", "n");
  EXPECT_EQ(after(0), Result::mispredicted);
  cluster.add("a2", "m", false);
  EXPECT_EQ(after(311), Result::not_ready);
  cluster.add("a2", "m");
  EXPECT_EQ(after(10), Result::open);
  EXPECT_EQ(after(11), Result::landed);
}

TEST(PredictedMove, OpensWhatTheFirstReleaseSaved) {
  const control::PredictedMove move =
      control::PredictedMove::parse(
          R"({"nodes":["m"],"ns":"default","owner":"ReplicaSet/a","pod":"a1","siblings":["a1"],"time":5,"uid":"a1","zones":[]})")
          .value();
  EXPECT_THAT(move.nodes, ElementsAre("m"));
  EXPECT_TRUE(move.was_ready);
  EXPECT_EQ(control::PredictedMove::parse(move.text()).value().time, 5);
  EXPECT_FALSE(control::PredictedMove::parse("{"));
}

TEST(WorkloadBackoff, DoublesAndOutlastsALeader) {
  control::WorkloadBackoff backoff;
  EXPECT_EQ(backoff.note_failure("web", 0), 3600);
  EXPECT_THAT(control::WorkloadBackoff(backoff.text()).spared(3599), ElementsAre("web"));
  EXPECT_THAT(backoff.spared(3600), IsEmpty());
  EXPECT_EQ(backoff.note_failure("web", 4000), 7200);
  EXPECT_EQ(backoff.note_failure("web", 1'000'000), 3600);
  EXPECT_THAT(control::WorkloadBackoff("[1").spared(0), IsEmpty());
}

}  // namespace
}  // namespace kubestow::test
