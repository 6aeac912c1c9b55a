// Filters that the explorer and the planner have never heard of must not make their answers wrong.

#include <gmock/gmock.h>

#include "schedule/filters/plugin.h"
#include "simulate/forecast.h"
#include "simulate/verifier.h"
#include "support/explorer_case.h"

namespace kubestow::test {
namespace {

const schedule::Reasons kToyReasons = {{schedule::ReasonCode::ports}};

// A node takes a pod only while it has fewer than `most`, terminating ones included.
class FewPodsFilter final : public schedule::NodeLocalFilter {
 public:
  FewPodsFilter(const schedule::Cluster& cluster, std::size_t most) : NodeLocalFilter(cluster), most_(most) {}

  schedule::Reasons check(NodeId node) override {
    return pods_on(node).size() < most_ ? schedule::Reasons{} : kToyReasons;
  }

 private:
  std::size_t most_;
};

// A node is closed while the node after it has an odd number of pods. A bind can thus open a node, and not
// its own.
class NeighbourFilter final : public schedule::Filter {
 public:
  explicit NeighbourFilter(const schedule::Cluster& cluster) : cluster_(cluster) {}

  schedule::Reasons check(NodeId node) override {
    const auto next = static_cast<NodeId>((index_of(node) + 1) % cluster_.nodes().slot_count());
    return cluster_.pods_on(next).size() % 2 == 0 ? schedule::Reasons{} : kToyReasons;
  }
  void narrow(schedule::NodeSet& nodes) override {
    nodes.for_each([&](NodeId node) { nodes.set(node, check(node).empty()); });
  }
  void apply(const schedule::Change& /*change*/) override {}

 private:
  const schedule::Cluster& cluster_;
};

class FewPodsPlugin : public schedule::FilterPlugin {
 public:
  explicit FewPodsPlugin(std::size_t most) : most_(most) {}

  void add_filters(const schedule::IncomingPod& incoming, schedule::Filters& filters) const override {
    filters.push_back(std::make_unique<FewPodsFilter>(incoming.cluster, most_));
  }

 private:
  std::size_t most_;
};

// The same filter, with a declaration of what it reads.
class DeclaredFewPodsPlugin final : public FewPodsPlugin {
 public:
  DeclaredFewPodsPlugin(std::size_t most, schedule::Reads reads) : FewPodsPlugin(most), reads_(reads) {}

  [[nodiscard]] schedule::Reads reads(const schedule::Cluster& /*cluster*/, PodId /*pod*/) const override {
    return reads_;
  }
  [[nodiscard]] schedule::Conflict conflict(const schedule::Cluster& /*cluster*/, PodId /*pod*/,
                                            PodId /*other*/) const override {
    return schedule::Conflict::same_node;
  }

 private:
  schedule::Reads reads_;
};

class NeighbourPlugin final : public schedule::FilterPlugin {
 public:
  void add_filters(const schedule::IncomingPod& incoming, schedule::Filters& filters) const override {
    // A new node gets its daemon pods whatever runs on the other nodes.
    if (!incoming.pod.is_daemon()) filters.push_back(std::make_unique<NeighbourFilter>(incoming.cluster));
  }
};

// Adds a plugin to the list for as long as it lives.
template <typename Plugin>
class Registered {
 public:
  template <typename... Arguments>
  explicit Registered(Arguments... arguments) {
    schedule::filter_plugins().push_back(std::make_unique<Plugin>(arguments...));
  }
  Registered(const Registered&) = delete;
  Registered& operator=(const Registered&) = delete;
  ~Registered() { schedule::filter_plugins().pop_back(); }
};

// The truth comes from the exact search with no merging of states, which uses no declaration.
void expect_the_verdicts_of_the_exact_search() {
  EXPECT_TRUE(rc::check([] {
    ExplorerCase small({3, 4, true});
    const std::vector<simulate::Outcomes> truth = small.all_ends(false);
    const simulate::Verification verification =
        simulate::verify(small.baseline, small.what_if.scenario, small.what_if.questions, {});
    for (std::size_t index = 0; index < truth.size(); ++index) {
      const simulate::Answer& answer = verification.answers[index];
      RC_LOG() << "\n"
               << answer.question.group->workload << " " << name_of(answer.question.property) << ": "
               << answer.basis;
      if (truth[index].good || truth[index].bad)
        RC_ASSERT(name_of(answer.holds) == name_of(holds_of(truth[index])));
    }
  }));
}

TEST(FilterPlugin, OneThatReadsItsNodesPodsNeedsNoDeclaration) {
  const Registered<FewPodsPlugin> plugin(2U);
  expect_the_verdicts_of_the_exact_search();
}

TEST(FilterPlugin, OneThatReadsOtherNodesNeedsNoDeclaration) {
  const Registered<NeighbourPlugin> plugin;
  expect_the_verdicts_of_the_exact_search();
}

TEST(FilterPlugin, ADeclaredConflictKeepsTheVerdicts) {
  const Registered<DeclaredFewPodsPlugin> plugin(2U, schedule::Reads::conflicting_pods);
  expect_the_verdicts_of_the_exact_search();
}

simulate::Verdict rollout_on_three_nodes(int replicas) {
  const std::string running_on = std::string("abc").substr(0, static_cast<std::size_t>(replicas));
  const simulate::Baseline baseline(
      load(three_zones() + deployment("web", replicas, "100m") + running("web", running_on, "100m")));
  return simulate::forecast_rollouts(baseline, {}).verdicts.at(0);
}

TEST(FilterPlugin, TheDeclarationDecidesWhichProofsApply) {
  {
    const Registered<FewPodsPlugin> undeclared(1U);
    EXPECT_EQ(rollout_on_three_nodes(3).holds, simulate::Holds::never);
    EXPECT_THAT(rollout_on_three_nodes(2).basis, testing::HasSubstr("a search of every state"));
  }
  {
    const Registered<DeclaredFewPodsPlugin> declared(1U, schedule::Reads::conflicting_pods);
    EXPECT_EQ(rollout_on_three_nodes(3).holds, simulate::Holds::never);
    EXPECT_EQ(rollout_on_three_nodes(2).basis, "some node always has room for the next pod");
  }
  // A false declaration gives a false proof, which shows that the tests above can fail.
  const Registered<DeclaredFewPodsPlugin> misdeclared(1U, schedule::Reads::node);
  EXPECT_EQ(rollout_on_three_nodes(3).holds, simulate::Holds::always);
}

TEST(FilterPlugin, ThePlannerObeysItAndItsBoundStaysABound) {
  const Registered<FewPodsPlugin> plugin(2U);
  for (const bool pack : {false, true}) {
    const Planned planned(group("pool", "a", "64") + deployment("web", 120, "100m"), {.pack = pack});
    EXPECT_THAT(planned.plan.pending, testing::IsEmpty());
    EXPECT_EQ(planned.plan.new_nodes.size(), 60);
    EXPECT_LE(planned.plan.lower_bound, planned.plan.cost);
  }
}

}  // namespace
}  // namespace kubestow::test
