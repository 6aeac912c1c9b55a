#include "capacity/shortlist.h"

#include <absl/algorithm/container.h>

#include <cmath>
#include <map>
#include <set>

#include "capacity/estimates.h"
#include "model/requests.h"

namespace kubestow::capacity {
namespace {

constexpr std::size_t kFewAlternatives = 6;

// Amounts of the resources that the pods request, in the order of Shortlister::resources_.
using Amounts = std::vector<double>;

// Pods with the same spec, or several such sets taken together.
struct Load {
  Amounts each;  // what one pod requests, on average
  double pods = 0;
  double least_nodes = 1;  // because the pods exclude each other
};

// Picks the offerings for shortlist().
class Shortlister {
 public:
  Shortlister(const ClusterFork& fork, std::span<const PodId> pods) : fork_(fork), catalog_(fork.catalog()) {
    const schedule::Cluster& cluster = fork.cluster();
    absl::flat_hash_map<const PodSpec*, std::size_t> positions;
    std::vector<Batch> batches;
    for (const PodId pod : pods) {
      const auto [position, is_new] = positions.try_emplace(cluster.pod(pod).spec.get(), batches.size());
      if (is_new) batches.push_back({pod, 0});
      ++batches[position->second].count;
    }
    std::vector<ResourceList> requests;
    for (const Batch& batch : batches) {
      ResourceList& list = requests.emplace_back(pod_requests(*cluster.pod(batch.example).spec));
      list.set("pods", Quantity::units(1));
      for (const auto& [resource, amount] : list) resources_.insert(resource);
    }
    for (std::size_t index = 0; index < batches.size(); ++index) {
      const PodSpec& spec = *cluster.pod(batches[index].example).spec;
      const double count = batches[index].count;
      const bool is_one_per_node = !schedule::one_per_node_keys(cluster, batches[index].example).empty();
      loads_.push_back({amounts_of(requests[index]), count, is_one_per_node ? count : 1});
      eligibility_.push_back(
          workload::NodeEligibility::for_scheduler(spec, cluster.snapshot().profile_for(spec)));
    }
  }

  // Adds the best of these offerings, which are alternatives to each other, to `picked`.
  void pick(const std::vector<OfferingId>& alternatives, std::set<OfferingId>& picked) {
    // No load has a use for offerings that it is not admitted to.
    if (absl::c_none_of(eligibility_, [&](const workload::NodeEligibility& eligibility) {
          return absl::c_any_of(alternatives, [&](OfferingId id) {
            return eligibility.admits(catalog_.offerings[id].prototype);
          });
        }))
      return;
    rooms_.clear();
    for (const OfferingId id : alternatives) rooms_.push_back(room_of(id));
    // The loads that the same offerings admit, with a flag for each offering that holds any one of their
    // pods.
    std::map<std::vector<bool>, std::pair<std::vector<const Load*>, std::vector<bool>>> by_admission;
    for (std::size_t index = 0; index < loads_.size(); ++index) {
      std::vector<bool> admits;
      std::vector<bool> holds;
      for (std::size_t at = 0; at < alternatives.size(); ++at) {
        admits.push_back(eligibility_[index].admits(catalog_.offerings[alternatives[at]].prototype));
        holds.push_back(admits.back() &&
                        absl::c_equal(rooms_[at].free, loads_[index].each, std::greater_equal()));
      }
      if (!absl::c_linear_search(holds, true)) continue;
      for (const double share : {1 / loads_[index].pods, 1.0})
        picked.insert(alternatives[cheapest_for(loads_[index], share, holds)]);
      auto& [loads, holds_all] =
          by_admission.try_emplace(admits, std::vector<const Load*>{}, holds).first->second;
      loads.push_back(&loads_[index]);
      absl::c_transform(holds_all, holds, holds_all.begin(), std::logical_and());
    }
    for (const auto& [admits, alike] : by_admission) {
      const Load total = sum_of(alike.first);
      const std::vector<bool>& allowed = absl::c_linear_search(alike.second, true) ? alike.second : admits;
      // The pods may be split over zones, or partly fit the existing nodes.
      for (const int parts : {1, 2, 3, 4, 6, 9, 16, 32, 64, 256}) {
        if (parts <= total.pods) picked.insert(alternatives[cheapest_for(total, 1.0 / parts, allowed)]);
      }
    }
  }

 private:
  // What one new node has free once its daemons run, what it costs, and how many may be added.
  struct NewRoom {
    Amounts free;
    double cost;
    double headroom;
  };

  [[nodiscard]] Amounts amounts_of(const ResourceList& list) const {
    Amounts amounts;
    amounts.reserve(resources_.size());
    for (const std::string& resource : resources_)
      amounts.push_back(static_cast<double>(scheduler_amount(resource, list.value_or(resource))));
    return amounts;
  }

  [[nodiscard]] NewRoom room_of(OfferingId id) const {
    const Offering& offering = catalog_.offerings[id];
    Amounts free = amounts_of(offering.prototype.allocatable);
    absl::c_transform(free, amounts_of(offering.daemon_requests), free.begin(),
                      [](double all, double taken) { return std::max(all - taken, 0.0); });
    double& slots =
        free[static_cast<std::size_t>(std::distance(resources_.begin(), resources_.find("pods")))];
    slots = std::min<double>(slots, offering.network->capacity);
    return {std::move(free), static_cast<double>(offering.cost), static_cast<double>(fork_.headroom(id))};
  }

  [[nodiscard]] Load sum_of(const std::vector<const Load*>& loads) const {
    Load total{Amounts(resources_.size())};
    for (const Load* load : loads) {
      for (std::size_t index = 0; index < total.each.size(); ++index)
        total.each[index] += load->each[index] * load->pods;
      total.pods += load->pods;
      total.least_nodes = std::max(total.least_nodes, load->least_nodes);
    }
    for (double& amount : total.each) amount /= total.pods;
    return total;
  }

  // Returns the position of the allowed offering whose nodes hold this share of the load at the least cost,
  // within the limits if any does.
  [[nodiscard]] std::size_t cheapest_for(const Load& load, double share,
                                         const std::vector<bool>& allowed) const {
    constexpr double kRoundingError = 1e-9;
    std::optional<std::tuple<bool, double, double, std::size_t>> best;
    for (std::size_t at = 0; at < rooms_.size(); ++at) {
      if (!allowed[at]) continue;
      double pods_per_node = load.pods;
      for (std::size_t index = 0; index < load.each.size(); ++index) {
        if (load.each[index] > 0)
          pods_per_node =
              std::min(pods_per_node, std::floor(rooms_[at].free[index] / load.each[index] + kRoundingError));
      }
      const double nodes = std::ceil(
          std::max(load.pods / std::max(pods_per_node, 0.5), load.least_nodes) * share - kRoundingError);
      const std::tuple rank(nodes > rooms_[at].headroom, nodes * rooms_[at].cost, nodes, at);
      best = std::min(rank, best.value_or(rank));
    }
    return std::get<std::size_t>(best.value());
  }

  const ClusterFork& fork_;
  const Catalog& catalog_;
  std::set<std::string> resources_ = {"pods"};
  std::vector<Load> loads_;
  std::vector<workload::NodeEligibility> eligibility_;  // for each load
  std::vector<NewRoom> rooms_;                          // for each offering of the current call of pick()
};

}  // namespace

std::vector<OfferingId> shortlist(const ClusterFork& fork, std::span<const PodId> pods) {
  std::set<OfferingId> picked;
  std::map<OfferingId, std::vector<OfferingId>> by_alternatives;
  for (const OfferingId id : fork.catalog().offering_ids()) {
    const std::optional<OfferingId>& first = fork.catalog().offerings[id].alternatives;
    if (!first) {
      picked.insert(id);
    } else if (fork.has_room_for(id)) {
      by_alternatives[*first].push_back(id);
    }
  }
  std::optional<Shortlister> shortlister;
  for (const auto& [first, alternatives] : by_alternatives) {
    if (alternatives.size() <= kFewAlternatives) {
      picked.insert(alternatives.begin(), alternatives.end());
    } else {
      (shortlister ? *shortlister : shortlister.emplace(fork, pods)).pick(alternatives, picked);
    }
  }
  return {picked.begin(), picked.end()};
}

}  // namespace kubestow::capacity
