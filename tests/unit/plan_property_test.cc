#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "machines/instance_types.h"
#include "support/random_model.h"
#include "support/scene.h"
#include "support/twin.h"

namespace kubestow::test {
namespace {

// Nodes, groups and subnets in three zones, and a few workloads that mix every rule.
Snapshot random_problem(std::uint64_t seed) {
  Dice dice(seed);
  RandomModel model(seed);
  Snapshot snapshot = RandomModel::surroundings();
  const bool in_vpc = dice.percent(50);
  for (const std::string zone : {"a", "b", "c"}) {
    if (in_vpc)
      snapshot.subnets.push_back({.name = zone, .zone = zone, .available = dice.pick({0, 2, 9, 30, 200})});
  }
  for (const std::string name : {"first", "second", "third"}) {
    NodeGroup group{.name = name,
                    .instance_type = dice.pick({"t3.small", "t3.medium", "m5.large", "m5.2xlarge"})};
    group.zones = dice.pick<std::vector<std::string>>({{"a"}, {"b"}, {"a", "c"}, {"a", "b", "c"}});
    group.taints.emplace();  // or they would follow the group's nodes as those come and go
    group.labels = {{"rack", std::to_string(dice.between(1, 6))}};
    if (dice.percent(40)) group.allocatable = {{"pods", Quantity::units(110)}};
    if (dice.percent(50)) group.max_size = dice.between(0, 4);
    if (!group.max_size) group.min_size = dice.between(0, 1);
    snapshot.groups.push_back(std::move(group));
  }
  for (int count = dice.between(0, 6); count > 0; --count) {
    snapshot.nodes.push_back(model.node());
    snapshot.nodes.back()->labels.set(label::kNodeGroup, dice.pick({"first", "second"}));
  }
  for (int workloads = dice.between(1, 4); workloads > 0; --workloads) {
    Pod example = *model.pod();
    example.terminating = false;
    example.owner = example.workload = {"ReplicaSet", example.name};
    for (int replica = dice.between(1, 12); replica > 0; --replica) {
      snapshot.pods.push_back(std::make_shared<Pod>(example));
      snapshot.pods.back()->name += "-" + std::to_string(replica);
    }
  }
  return snapshot;
}

TwinCluster grown(const Snapshot& snapshot, const capacity::Plan& plan) {
  TwinCluster twin{&snapshot, {snapshot.nodes.begin(), snapshot.nodes.end()}, {}};
  for (const capacity::NewNode& added : plan.new_nodes) twin.nodes.push_back(added.node);
  return twin;
}

void check_group_sizes(const Snapshot& snapshot, const capacity::Plan& plan) {
  for (const NodeGroup& group : snapshot.groups) {
    const auto is_member = [&](const auto& node) {
      return node->labels.value_or(label::kNodeGroup) == group.name;
    };
    const auto before = std::count_if(snapshot.nodes.begin(), snapshot.nodes.end(), is_member);
    auto after = before;
    for (const capacity::NewNode& added : plan.new_nodes) after += is_member(added.node) ? 1 : 0;
    for (const capacity::RemovedNode& gone : plan.scale_down.removed) after -= is_member(gone.node) ? 1 : 0;
    RC_ASSERT(after <= before || after <= group.max_size.value_or(1000));
    RC_ASSERT(after >= before || after >= group.min_size);
  }
}

// Recounted from the instance type: the node, an address per pod, and one per further interface.
void check_addresses(const Snapshot& snapshot, const capacity::Plan& plan) {
  for (std::size_t index = 0; index < snapshot.subnets.size(); ++index) {
    int needed = 0;
    for (const capacity::NewNode& added : plan.new_nodes) {
      if (added.subnet != snapshot.subnets[index].name) continue;
      const machines::InstanceType& type =
          *machines::find_ec2_type(added.node->labels.value_or(label::kInstanceType));
      const auto pods = static_cast<int>(
          std::count_if(plan.placements.begin(), plan.placements.end(),
                        [&](const capacity::Placement& each) { return each.node == added.node; }));
      const int per_interface = type.addresses_per_interface - 1;
      RC_ASSERT(pods <= type.interfaces * per_interface);
      needed += pods + std::max(1, (pods + per_interface - 1) / per_interface);
    }
    const capacity::SubnetUse& use = plan.subnets.at(index);
    RC_ASSERT(use.available_before == snapshot.subnets[index].available);
    RC_ASSERT(use.available_after >= 0);
    RC_ASSERT(needed <= use.available_before - use.available_after);
  }
}

void check_placements(const Snapshot& snapshot, const capacity::Plan& plan) {
  TwinCluster twin = grown(snapshot, plan);
  for (const capacity::Placement& placement : plan.placements) {
    RC_ASSERT(twin_reasons(twin, *placement.pod, *placement.node).empty());
    twin.bound.emplace_back(placement.pod, placement.node.get());
  }
}

TEST(Plans, KeepEveryHardRuleSubnetAndGroupLimit) {
  EXPECT_TRUE(rc::check([] {
    const Snapshot snapshot = random_problem(any_seed());
    const bool pack = *rc::gen::arbitrary<bool>();
    schedule::Cluster cluster(snapshot);
    const capacity::Plan plan = capacity::make_plan(cluster, {.pack = pack});
    RC_ASSERT(plan.placements.size() + plan.pending.size() == snapshot.pods.size());
    RC_ASSERT(plan.lower_bound <= plan.cost);
    check_group_sizes(snapshot, plan);
    check_addresses(snapshot, plan);
    // A starved pod is bound too, and counts for spread and affinity, so the twin needs a plan without one.
    std::size_t bound = 0;
    cluster.nodes().present().for_each([&](NodeId node) { bound += cluster.pods_on(node).size(); });
    RC_ASSERT(!pack || bound == plan.placements.size());
    if (bound == plan.placements.size()) check_placements(snapshot, plan);
  }));
}

TEST(Plans, PackingIsNeverDearer) {
  EXPECT_TRUE(rc::check([] {
    const Snapshot snapshot = random_problem(any_seed());
    schedule::Cluster first(snapshot);
    schedule::Cluster second(snapshot);
    const capacity::Plan scheduled = capacity::make_plan(first, {});
    const capacity::Plan packed = capacity::make_plan(second, {.pack = true});
    RC_ASSERT(!scheduled.pending.empty() || (packed.pending.empty() && packed.cost <= scheduled.cost));
  }));
}

// The cluster once the plan has been carried out, without the pods that it left pending.
Snapshot carried_out(const Snapshot& snapshot, const capacity::Plan& plan) {
  Snapshot next = snapshot;
  for (const capacity::NewNode& added : plan.new_nodes)
    next.nodes.push_back(std::make_shared<Node>(*added.node));
  for (const capacity::RemovedNode& gone : plan.scale_down.removed) std::erase(next.nodes, gone.node);
  std::sort(next.nodes.begin(), next.nodes.end(),
            [](const auto& a, const auto& b) { return a->name < b->name; });
  for (auto& pod : next.pods) {
    for (const capacity::Placement& placement : plan.placements) {
      if (placement.pod->full_name() != pod->full_name()) continue;
      pod = std::make_shared<Pod>(*placement.pod);
      pod->node_name = placement.node->name;
    }
  }
  std::erase_if(next.pods, [](const auto& pod) { return pod->node_name.empty(); });
  return next;
}

TEST(Plans, ScalingDownTwiceChangesNothing) {
  EXPECT_TRUE(rc::check([] {
    Snapshot snapshot = random_problem(any_seed());
    snapshot.subnets.clear();
    schedule::Cluster empty(snapshot);
    const Snapshot running = carried_out(snapshot, capacity::make_plan(empty, {.add_nodes = false}));
    schedule::Cluster before(running);
    const capacity::Plan first = capacity::make_plan(before, {.scale_down = true});
    check_group_sizes(running, first);
    RC_ASSERT(first.pending.empty());
    RC_ASSERT(first.lower_bound <= first.cost && first.cost <= first.saving());
    RC_ASSERT(first.total_lower_bound.value() <= first.current_cost + first.cost - first.saving());
    capacity::Cost of_steps = 0;
    for (const capacity::ScaleDownStep& step : first.scale_down.steps) of_steps += step.saving;
    RC_ASSERT(of_steps == first.saving() - first.cost);

    const Snapshot shrunk = carried_out(running, first);
    RC_ASSERT(shrunk.pods.size() == running.pods.size());
    schedule::Cluster after(shrunk);
    RC_ASSERT(after.pod_count() == running.pods.size());
    const capacity::Plan second = capacity::make_plan(after, {.scale_down = true});
    RC_ASSERT(second.scale_down.removed.empty() && second.new_nodes.empty() && second.placements.empty());
  }));
}

}  // namespace
}  // namespace kubestow::test
