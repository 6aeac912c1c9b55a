#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "schedule/scheduler.h"
#include "support/random_model.h"

namespace kubestow::test {
namespace {

// Sizes a byte from a whole point of a score, where single precision cannot tell on which side they are.
std::shared_ptr<Node> borderline_node(Dice& dice, int number) {
  auto node = std::make_shared<Node>(Node{.name = "n" + std::to_string(number)});
  node->allocatable.set("cpu", Quantity::units(dice.pick({0, 10, 10, 10, 20})));
  node->allocatable.set("memory", Quantity::units(dice.pick({10, 100}) * kGibibyte + dice.between(-1, 1)));
  node->allocatable.set("pods", Quantity::units(110));
  return node;
}

PodPtr borderline_pod(Dice& dice, int number) {
  PodSpec spec;
  ResourceList& requests = spec.containers.emplace_back().requests;
  requests.set("cpu", Quantity::thousandths(std::int64_t{100} * dice.between(0, 10)));
  requests.set("memory", Quantity::units(dice.between(1, 2) * kGibibyte + dice.between(-1, 1)));
  return std::make_shared<Pod>(Pod{.ns = "default",
                                   .name = "p" + std::to_string(number),
                                   .labels = std::make_shared<Labels>(),
                                   .spec = std::make_shared<PodSpec>(std::move(spec))});
}

void compare_choices(std::uint64_t seed) {
  Dice dice(seed);
  Snapshot snapshot;
  snapshot.profiles[0].fit_strategy = dice.pick({FitStrategy::least_allocated, FitStrategy::most_allocated});
  for (int number = dice.between(1, 200); number > 0; --number)
    snapshot.nodes.push_back(borderline_node(dice, number));
  schedule::Cluster cluster(snapshot);
  schedule::Scheduler by_bounds(cluster, seed);
  schedule::Scheduler by_scores(cluster, seed);
  PodPtr example;
  for (int number = 0; number < 200; ++number) {
    if (!example || dice.percent(50)) example = borderline_pod(dice, number);
    const PodId pod = cluster.add_pod(example);
    by_scores.scores(pod);  // makes its column exact
    const std::optional<NodeId> node = by_bounds.choose(pod);
    ASSERT_EQ(node, by_scores.choose(pod)) << "seed " << seed << ", pod " << number;
    if (node) by_bounds.place(pod, *node);
  }
}

TEST(ScoreBounds, ChooseTheNodeThatExactScoresChooseWithEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (std::uint64_t seed = 0; seed < 40; ++seed) compare_choices(seed);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace kubestow::test
