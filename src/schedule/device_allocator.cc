#include "schedule/device_allocator.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "workload/devices.h"

namespace kubestow::schedule {
namespace {

constexpr int kMostDevicesOfClaim = 32;
// kube-scheduler gives up on a node after ten seconds. This many steps stand for that.
constexpr int kMostAllocationSteps = 200'000;

class DeviceSearch {
 public:
  DeviceSearch(const DeviceLedger& ledger, std::span<const DeviceClaimId> claims, const Node& node, NodeId id)
      : ledger_(ledger), node_(node) {
    for (const DeviceClaimId claim : claims) {
      if (ledger[claim].allocation) continue;
      claims_.push_back(claim);
      for (const DeviceRequest& request : ledger[claim].spec->requests)
        requests_.push_back({claim, &request});
    }
    if (!requests_.empty()) gather_devices(id);
  }

  AllocationResult run() && {
    using enum AllocationResult::Outcome;
    const bool is_solved = check_requests() && solve(0);
    result_.outcome = !result_.error.empty()          ? error
                      : is_solved                     ? allocated
                      : steps_ > kMostAllocationSteps ? timed_out
                                                      : impossible;
    if (result_.outcome != allocated) return std::move(result_);
    for (const DeviceClaimId claim : claims_) result_.allocations.emplace_back(claim, allocation_of(claim));
    return std::move(result_);
  }

 private:
  struct Candidate {
    const DeviceSlice* slice;
    DeviceKey key;
  };
  struct Need {
    DeviceClaimId claim;
    const DeviceRequest* request;
  };
  struct Pick {
    Need need;
    const DeviceChoice* choice;
    const Candidate* candidate;
  };

  // Lists the devices of each pool. One with fewer slices than it should have is incomplete, and one with two
  // devices of one name is invalid.
  void gather_devices(NodeId id) {
    const std::vector<const DeviceSlice*> slices = ledger_.slices_within_reach(node_);
    const bool skips_bad_pools = ledger_.snapshot().version.has(Feature::skips_bad_device_pools);
    for (auto first = slices.begin(); first != slices.end();) {
      const DeviceSlice& pool = **first;
      const auto last = std::find_if(first, slices.end(), [&](const DeviceSlice* each) {
        return each->pool != pool.pool || each->driver != pool.driver;
      });
      const std::size_t known = candidates_.size();
      absl::flat_hash_set<std::string_view> names;
      for (const DeviceSlice* slice : std::span(first, last)) {
        const bool is_planned = !slice->node_name.empty() && slice->node_name != node_.name;
        for (const Device& device : slice->devices) {
          candidates_.push_back({slice, {&device, is_planned ? std::optional(id) : std::nullopt}});
          names.insert(device.name);
        }
      }
      const bool is_invalid = names.size() < candidates_.size() - known;
      const bool is_incomplete = last - first != pool.slices_in_pool;
      if (is_incomplete || is_invalid) bad_pool_ = {&pool, is_incomplete};
      if (is_invalid || (is_incomplete && skips_bad_pools)) candidates_.resize(known);
      first = last;
    }
  }

  bool fail(std::string error) {
    result_.error = std::move(error);
    return false;
  }

  // Returns whether the choice may take the device, and notes the error if a selector fails.
  bool is_selected(const Need& need, const DeviceChoice& choice, const Candidate& candidate) {
    const std::optional<bool> holds = ledger_.selects(choice, *candidate.key.device);
    if (!holds && result_.error.empty())
      fail(std::get<std::string>(
          workload::selects(choice, *candidate.key.device, ledger_.snapshot(), ledger_[need.claim].name)));
    return holds.value_or(false);
  }

  // The requests for all devices are looked at before the search begins.
  bool check_requests() {
    for (const Need& need : requests_) {
      for (const DeviceChoice& choice : need.request->choices) {
        if (choice.count) continue;
        if (bad_pool_.first != nullptr)
          return fail(fmt::format(
              "claim {}, request {}: asks for all devices, but resource pool {}/{} is currently {}",
              ledger_[need.claim].name, choice.name.substr(choice.name.find('/') + 1),
              bad_pool_.first->driver, bad_pool_.first->pool,
              bad_pool_.second ? "being updated" : "invalid"));
        for (const Candidate& candidate : candidates_) is_selected(need, choice, candidate);
      }
    }
    return result_.error.empty();
  }

  [[nodiscard]] bool is_free(const Need& need, const DeviceChoice& choice, const Candidate& candidate) const {
    return (choice.admin_access || !ledger_.is_in_use(candidate.key)) &&
           absl::c_none_of(picks_, [&](const Pick& pick) {
             return pick.candidate == &candidate && (!choice.admin_access || pick.need.claim == need.claim);
           });
  }

  static bool covers(const DeviceConstraint& constraint, const Pick& pick) {
    return constraint.requests.empty() ||
           absl::c_linear_search(constraint.requests, pick.need.request->name) ||
           absl::c_linear_search(constraint.requests, pick.choice->name);
  }

  [[nodiscard]] bool keeps_constraints(const Pick& pick) const {
    return absl::c_all_of(
        ledger_[pick.need.claim].spec->constraints, [&](const DeviceConstraint& constraint) {
          if (!covers(constraint, pick)) return true;
          const DeviceAttribute* own = pick.candidate->key.device->attributes.find(constraint.attribute);
          return own != nullptr && absl::c_all_of(picks_, [&](const Pick& other) {
                   return other.need.claim != pick.need.claim || !covers(constraint, other) ||
                          *other.candidate->key.device->attributes.find(constraint.attribute) == *own;
                 });
        });
  }

  [[nodiscard]] bool must_stop() const { return !result_.error.empty() || steps_ > kMostAllocationSteps; }

  bool solve(std::size_t request) {
    if (request == requests_.size()) return true;
    const Need& need = requests_[request];
    int preference = need.request->has_subrequests ? 8 : 0;
    for (const DeviceChoice& choice : need.request->choices) {
      const std::size_t known = picks_.size();
      if (choice.count ? take_some(request, choice, *choice.count, 0) : take_all(request, choice)) {
        result_.preference += preference;
        return true;
      }
      picks_.resize(known);
      if (must_stop()) break;
      --preference;
    }
    return false;
  }

  [[nodiscard]] bool has_room_for(const Need& need, int more) const {
    return absl::c_count_if(picks_, [&](const Pick& pick) { return pick.need.claim == need.claim; }) + more <=
           kMostDevicesOfClaim;
  }

  // Takes `count` of the candidates from `first` on. Taking them in any other order would give the same sets.
  bool take_some(std::size_t request, const DeviceChoice& choice, int count, std::size_t first) {
    if (count == 0) return solve(request + 1);
    const Need& need = requests_[request];
    const auto may_serve = [&](const Candidate& each) {
      return is_free(need, choice, each) && ledger_.selects(choice, *each.key.device) != false;
    };
    const std::span rest = std::span(candidates_).subspan(first);
    if (!has_room_for(need, count)) return false;
    // Too few are left, so the search would test each of them in vain.
    if (count > 1 && absl::c_count_if(rest, may_serve) < count) {
      for (const Candidate& each : rest) {
        if (is_free(need, choice, each)) is_selected(need, choice, each);
      }
      return false;
    }
    for (std::size_t index = first; index < candidates_.size() && !must_stop(); ++index) {
      const Pick pick{need, &choice, &candidates_[index]};
      if (!is_free(need, choice, *pick.candidate) || !is_selected(need, choice, *pick.candidate) ||
          !keeps_constraints(pick))
        continue;
      ++steps_;
      picks_.push_back(pick);
      if (take_some(request, choice, count - 1, index + 1)) return true;
      picks_.pop_back();
    }
    return false;
  }

  bool take_all(std::size_t request, const DeviceChoice& choice) {
    const Need& need = requests_[request];
    const std::size_t known = picks_.size();
    for (const Candidate& candidate : candidates_) {
      if (!is_selected(need, choice, candidate)) continue;
      const Pick pick{need, &choice, &candidate};
      if (!is_free(need, choice, candidate) || !has_room_for(need, 1)) return false;
      if (!keeps_constraints(pick))
        return fail(
            fmt::format("claim {}, request {}: cannot add device {}/{}/{} because a claim constraint would "
                        "not be satisfied",
                        ledger_[need.claim].name, choice.name.substr(choice.name.find('/') + 1),
                        candidate.slice->driver, candidate.slice->pool, candidate.key.device->name));
      picks_.push_back(pick);
    }
    return picks_.size() > known && solve(request + 1);
  }

  [[nodiscard]] AllocationPtr allocation_of(DeviceClaimId claim) const {
    Allocation allocation;
    Selector shared_requirements;
    bool is_local = false;
    for (const auto& [need, choice, candidate] : picks_) {
      if (need.claim != claim) continue;
      const DeviceSlice& slice = *candidate->slice;
      allocation.status.devices.push_back(
          {choice->name, slice.driver, slice.pool, candidate->key.device->name, choice->admin_access});
      if (!choice->admin_access) allocation.taken.push_back(candidate->key);
      is_local =
          is_local || !slice.node_name.empty() || (slice.nodes && !slice.nodes->terms.front().name.empty());
      if (slice.nodes) shared_requirements.require_all(slice.nodes->terms.front().labels);
    }
    if (is_local) {
      allocation.status.nodes = NodeSelector::named(node_.name);
    } else if (!shared_requirements.empty()) {
      allocation.status.nodes = NodeSelector::of(std::move(shared_requirements));
    }
    return std::make_shared<const Allocation>(std::move(allocation));
  }

  const DeviceLedger& ledger_;
  const Node& node_;
  std::vector<DeviceClaimId> claims_;
  std::vector<Need> requests_;
  std::vector<Candidate> candidates_;
  std::pair<const DeviceSlice*, bool>
      bad_pool_;  // a slice of such a pool, and whether the pool is incomplete
  std::vector<Pick> picks_;
  int steps_ = 0;
  AllocationResult result_;
};

}  // namespace

AllocationResult allocate_devices(const DeviceLedger& ledger, std::span<const DeviceClaimId> claims,
                                  const Node& node, NodeId id) {
  return DeviceSearch(ledger, claims, node, id).run();
}

std::string missing_device_class(const DeviceClaimSpec& spec, const Devices& devices) {
  for (const DeviceRequest& request : spec.requests) {
    for (const DeviceChoice& choice : request.choices) {
      if (!devices.classes.contains(choice.device_class))
        return fmt::format("request {}: device class {} does not exist", choice.name, choice.device_class);
    }
  }
  return "";
}

}  // namespace kubestow::schedule
