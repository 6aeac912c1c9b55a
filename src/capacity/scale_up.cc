#include "capacity/scale_up.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "capacity/search.h"

namespace kubestow::capacity {
namespace {

// Where one group launches its next nodes.
class Launcher {
 public:
  Launcher(const Growth& growth, GroupId group) : growth_(growth), catalog_(growth.catalog()) {
    for (const OfferId id : catalog_.offer_ids()) {
      if (catalog_.offers[id].group == group) offers_.push_back(id);
    }
    // A launch into a subnet without addresses fails, and is tried elsewhere.
    const auto is_dead = [&](OfferId id) {
      const std::optional<network::SubnetIndex> subnet = catalog_.offers[id].network->own_subnet;
      return subnet && growth.addresses().available(*subnet) == 0;
    };
    if (!absl::c_all_of(offers_, is_dead)) std::erase_if(offers_, is_dead);
    if (offers_.size() < 2) return;
    growth.cluster().nodes().present().for_each([&](NodeId id) {
      const Node& node = growth.cluster().nodes()[id];
      if (catalog_.group_of(node) == group) ++sizes_[node.zone()];
    });
  }

  [[nodiscard]] const std::vector<OfferId>& offers() const { return offers_; }

  // Each `turn` breaks the ties between zones, and between the subnets of one, another way.
  void launch(int count, std::size_t turn, Purchase& purchase) const {
    std::vector<OfferId> order = offers_;
    absl::c_rotate(order, order.begin() + static_cast<std::ptrdiff_t>(turn % order.size()));
    std::map<std::string, int> sizes = sizes_;
    for (; count > 0; --count) {
      const OfferId next = *absl::c_min_element(
          order, [&](OfferId a, OfferId b) { return sizes[zone_of(a)] < sizes[zone_of(b)]; });
      ++sizes[zone_of(next)];
      ++purchase[next];
    }
  }

  [[nodiscard]] int total_in(const Purchase& purchase) const {
    return absl::c_accumulate(offers_, 0, [&](int sum, OfferId id) { return sum + purchase[id]; });
  }

  // The count that gives each zone its part of the purchase, however ties fall.
  [[nodiscard]] int count_sure_to_cover(const Purchase& purchase) const {
    std::map<std::string, int> sizes = sizes_;
    std::map<std::string, int> wanted;
    for (const OfferId id : offers_) wanted[zone_of(id)] += purchase[id];
    int level = 0;
    for (const auto& [zone, more] : wanted) level = more > 0 ? std::max(level, sizes[zone] + more) : level;
    int count = 0;
    for (const auto& [zone, more] : wanted) count += std::max(level - sizes[zone], 0);
    return std::min(count, growth_.headroom(catalog_.offers[offers_.front()].group));
  }

 private:
  [[nodiscard]] const std::string& zone_of(OfferId id) const { return catalog_.offers[id].zone; }

  const Growth& growth_;
  const Catalog& catalog_;
  std::vector<OfferId> offers_;
  std::map<std::string, int> sizes_;
};

// Turns a wish for certain zones into the least counts that do as well wherever the groups then launch.
class CountSearch {
 public:
  CountSearch(Replayer& replayer, const Purchase& wish, const GroupStates& states)
      : replayer_(replayer), wish_(wish) {
    const Catalog& catalog = replayer.base().catalog();
    for (std::size_t index = 0; index < catalog.groups.size(); ++index) {
      const auto group = static_cast<GroupId>(index);
      const auto state = states.find(catalog.groups[group].name);
      Launcher launcher(replayer.base(), group);
      if (launcher.offers().size() < 2 || launcher.total_in(wish) == 0 || !state->second.picks_zone) continue;
      turns_ = std::max(turns_, launcher.offers().size());
      most_extra_ = std::max(most_extra_, launcher.count_sure_to_cover(wish) - launcher.total_in(wish));
      launchers_.push_back(std::move(launcher));
    }
  }

  Purchase run() {
    if (launchers_.empty()) return wish_;
    // The most is not always the best: a further zone may be one whose subnet is low.
    const Loss least = std::min(worst_loss(0), worst_loss(most_extra_));
    Purchase without = wish_;
    for (const Launcher& launcher : launchers_) {
      for (const OfferId offer : launcher.offers()) without[offer] = 0;
    }
    if (replayer_.replay(without).merit.loss <= least) return without;
    int enough = worst_loss(0) <= least ? 0 : most_extra_;
    for (int too_few = 0; too_few + 1 < enough;) {
      const int middle = (too_few + enough) / 2;
      (worst_loss(middle) <= least ? enough : too_few) = middle;
    }
    return launched(enough, 0);
  }

 private:
  [[nodiscard]] Purchase launched(int extra, std::size_t turn) const {
    Purchase purchase = wish_;
    for (const Launcher& launcher : launchers_) {
      for (const OfferId offer : launcher.offers()) purchase[offer] = 0;
      launcher.launch(std::min(launcher.total_in(wish_) + extra, launcher.count_sure_to_cover(wish_)), turn,
                      purchase);
    }
    return purchase;
  }

  Loss worst_loss(int extra) {
    const auto [worst, is_new] = losses_.try_emplace(extra);
    for (std::size_t turn = 0; is_new && turn < turns_; ++turn)
      worst->second = std::max(worst->second, replayer_.replay(launched(extra, turn)).merit.loss);
    return worst->second;
  }

  Replayer& replayer_;
  const Purchase& wish_;
  std::vector<Launcher> launchers_;
  std::size_t turns_ = 1;
  int most_extra_ = 0;
  std::map<int, Loss> losses_;
};

}  // namespace

void apply_headroom(Catalog& catalog, const GroupStates& states) {
  for (Group& group : catalog.groups) {
    const auto state = states.find(group.name);
    group.max_size = group.size;
    if (state != states.end())
      *group.max_size += static_cast<int>(state->second.upcoming_zones.size()) + state->second.headroom;
  }
}

void add_upcoming_nodes(Growth& growth, const GroupStates& states) {
  const Catalog& catalog = growth.catalog();
  for (std::size_t index = 0; index < catalog.groups.size(); ++index) {
    const auto group = static_cast<GroupId>(index);
    const auto state = states.find(catalog.groups[group].name);
    if (state == states.end() || state->second.upcoming_zones.empty()) continue;
    const std::vector<OfferId> offers = Launcher(growth, group).offers();
    if (offers.empty()) continue;
    int anywhere = 0;
    for (const std::string& zone : state->second.upcoming_zones) {
      const auto offer = absl::c_find_if(offers, [&](OfferId id) { return catalog.offers[id].zone == zone; });
      if (offer != offers.end()) growth.add(*offer);
      anywhere += offer == offers.end() ? 1 : 0;
    }
    Purchase purchase;
    purchase.resize(catalog.offers.size());
    Launcher(growth, group).launch(anywhere, 0, purchase);
    growth.add(purchase);
  }
}

ScaleUp plan_scale_up(const Growth& growth, const std::vector<PodId>& queue, const GroupStates& states,
                      int most_nodes) {
  const schedule::Cluster& cluster = growth.cluster();
  const Catalog& catalog = growth.catalog();
  const Growth base = growth.branch();
  Replayer replayer(base, queue, Placer::scheduler);
  absl::flat_hash_set<PodId> placed_anyway;
  {
    Growth unchanged = base.branch();
    const Outcome outcome = replayer.run_on(unchanged, schedule::Preempt::yes);
    if (loss_of(unchanged, outcome).pods.empty()) return {};
    placed_anyway.insert(outcome.placed.begin(), outcome.placed.end());
  }
  // Pods are waiting, and on a large cluster most of a second goes to taking it in.
  const int haste = 1 + static_cast<int>(cluster.pod_count() / 25'000);
  Purchase purchase;
  if (!catalog.offers.empty())
    purchase = CountSearch(replayer, search_purchase(replayer, haste).best.purchase, states).run();
  for (int excess = node_count(purchase) - std::max(most_nodes, 0); excess > 0; --excess)
    --*absl::c_max_element(purchase);

  Growth grown = base.branch();
  grown.add(purchase);
  const Outcome outcome = replayer.run_on(grown, schedule::Preempt::yes);
  ScaleUp result{.stuck = diagnose_stuck(grown, outcome, true)};
  for (const Growth::Added& added : grown.added()) result.nodes.push_back(new_node_of(grown, added));
  const absl::flat_hash_set<PodId> waiting(queue.begin(), queue.end());
  for (const PodId pod : outcome.placed) {
    if (waiting.contains(pod) && !placed_anyway.contains(pod))
      result.helped.push_back(cluster.state(pod).pod);
  }
  return result;
}

}  // namespace kubestow::capacity
