#include <absl/algorithm/container.h>

#include "model/requests.h"
#include "schedule/scores/score.h"

namespace kubestow::schedule {
namespace {

// The incoming pod's requests for the resources that one score plugin considers.
struct Demands {
  absl::InlinedVector<kernel::Demand, 2> exact;
  absl::InlinedVector<kernel::FloatDemand, 2> rough;  // only for cpu and memory, which have a FloatColumns

  // Whether there are just two resources, with Gauges and equal weights, as the bound kernels require.
  [[nodiscard]] bool is_even_pair() const {
    return exact.size() == 2 && rough.size() == 2 && exact[0].weight == exact[1].weight;
  }
};

// Whether the resource takes part in the score. An extended resource does so only for pods that request it.
bool counts(ResourceId resource, std::int64_t request) {
  return resource != ResourceId::pods && (resource <= ResourceId::ephemeral_storage || request > 0);
}

// Returns the score at each whole percentage of use, interpolated linearly between the points in integer
// arithmetic.
std::vector<double> tabulate(const std::vector<UtilizationPoint>& points) {
  std::vector<double> curve;
  for (int percent = 0; !points.empty() && percent <= 100; ++percent) {
    const auto next =
        absl::c_find_if(points, [&](const UtilizationPoint& point) { return percent <= point.percent; });
    int score = 10 * (next == points.end() ? points.back() : *next).score;
    if (next != points.begin() && next != points.end()) {
      const UtilizationPoint& previous = *(next - 1);
      score = 10 * previous.score + 10 * (next->score - previous.score) * (percent - previous.percent) /
                                        (next->percent - previous.percent);
    }
    curve.push_back(score);
  }
  return curve;
}

// kube-scheduler's NodeResourcesFit score.
class FitScore final : public NodeScore {
 public:
  FitScore(Demands demands, const Profile& profile)
      : demands_(std::move(demands)), strategy_(profile.fit_strategy), curve_(tabulate(profile.fit_curve)) {}

  void add_to(std::int32_t* scores, kernel::Range range, int weight) const override {
    kernel::add_fit_scores(demands_.exact, strategy_, curve_.data(), weight, range, scores);
  }

  void add_bounds_to(std::int32_t* scores, std::size_t count, int weight) const override {
    if (!demands_.is_even_pair() || strategy_ == FitStrategy::requested_to_capacity)
      return NodeScore::add_bounds_to(scores, count, weight);
    kernel::add_fit_bounds({demands_.rough[0], demands_.rough[1]}, strategy_, weight, count, scores);
  }

  [[nodiscard]] Reads reads() const override { return Reads::free_resources; }
  // The score is linear in the share that is taken, unless it follows a curve. The extra point is for
  // rounding.
  [[nodiscard]] std::optional<ScoreSwing> swing(int percent) const override {
    if (strategy_ == FitStrategy::requested_to_capacity) return std::nullopt;
    return strategy_ == FitStrategy::least_allocated ? ScoreSwing{.fall = percent + 1}
                                                     : ScoreSwing{.rise = percent + 1};
  }

 private:
  Demands demands_;
  FitStrategy strategy_;
  std::vector<double> curve_;
};

// kube-scheduler's NodeResourcesBalancedAllocation score.
class BalanceScore final : public NodeScore {
 public:
  explicit BalanceScore(Demands demands) : demands_(std::move(demands)) {}

  void add_to(std::int32_t* scores, kernel::Range range, int weight) const override {
    kernel::add_balance_scores(demands_.exact, weight, range, scores);
  }

  void add_bounds_to(std::int32_t* scores, std::size_t count, int weight) const override {
    if (!demands_.is_even_pair()) return NodeScore::add_bounds_to(scores, count, weight);
    kernel::add_balance_bounds({demands_.rough[0], demands_.rough[1]}, weight, count, scores);
  }

  [[nodiscard]] Reads reads() const override { return Reads::free_resources; }
  // The score is 100 minus the standard deviation of the used percentages. If each rises by at most
  // `percent`, the deviation moves by at most half of that. The extra point is for rounding.
  [[nodiscard]] std::optional<ScoreSwing> swing(int percent) const override {
    return ScoreSwing{percent / 2 + 1, percent / 2 + 1};
  }

 private:
  Demands demands_;
};

// That score from Kubernetes 1.36 on, which rates how the pod changes the node's balance.
class BalanceChangeScore final : public NodeScore {
 public:
  explicit BalanceChangeScore(const Demands& demands)
      : with_pod_(demands.exact), without_pod_(demands.exact) {
    for (kernel::Demand& demand : without_pod_) demand.request = 0;
  }

  void add_to(std::int32_t* scores, kernel::Range range, int weight) const override {
    if (changes_.size() < range.end) changes_.resize(range.end);
    std::fill(changes_.begin() + static_cast<std::ptrdiff_t>(range.begin),
              changes_.begin() + static_cast<std::ptrdiff_t>(range.end), 0);
    kernel::add_balance_scores(with_pod_, 1, range, changes_.data());
    kernel::add_balance_scores(without_pod_, -1, range, changes_.data());
    for (std::size_t node = range.begin; node < range.end; ++node)
      scores[node] += weight * (50 + (50 + changes_[node]) / 2);
  }

  [[nodiscard]] Reads reads() const override { return Reads::free_resources; }
  // Each of the two balances moves as BalanceScore does, and their difference is halved.
  [[nodiscard]] std::optional<ScoreSwing> swing(int percent) const override {
    return ScoreSwing{percent / 2 + 2, percent / 2 + 2};
  }

 private:
  absl::InlinedVector<kernel::Demand, 2> with_pod_;
  absl::InlinedVector<kernel::Demand, 2> without_pod_;
  mutable std::vector<std::int32_t> changes_;
};

// The resources that take part in each score for one shape, with its requests and their weights.
struct ScoredResources {
  struct Entry {
    ResourceId resource;
    std::int64_t request;
    int weight;
  };
  absl::InlinedVector<Entry, 2> for_fit;
  absl::InlinedVector<Entry, 2> for_balance;
};

const ScoredResources& scored_resources(const IncomingPod& incoming) {
  return incoming.memo<ScoredResources>([&] {
    ResourceTable& table = incoming.cluster.resources();
    const ResourceList requests = scored_requests_when_incoming(incoming.spec);
    ScoredResources scored;
    for (const auto& [name, weight] : incoming.profile.fit_resources) {
      const ResourceId resource = table.id(name);
      const std::int64_t request = scheduler_amount(name, requests.value_or(name));
      if (counts(resource, request)) scored.for_fit.push_back({resource, request, weight});
    }
    for (const WeightedResource& balanced : incoming.profile.balanced_resources) {
      const ResourceId resource = table.id(balanced.name);
      const std::int64_t request = incoming.cluster.shape(incoming.id).footprint.request(resource);
      if (counts(resource, request)) scored.for_balance.push_back({resource, request, 1});
    }
    return scored;
  });
}

}  // namespace

std::unique_ptr<NodeScore> make_fit_score(const IncomingPod& incoming) {
  const ResourceTable& table = incoming.cluster.resources();
  Demands demands;
  for (const auto& [resource, request, weight] : scored_resources(incoming).for_fit) {
    demands.exact.push_back(
        {table.allocatable(resource).data(), table.scored(resource).data(), request, weight});
    if (const ResourceTable::FloatColumns* floats = table.float_columns(resource))
      demands.rough.push_back({floats->per_unit.data(), floats->scored.data(), static_cast<float>(request)});
  }
  return std::make_unique<FitScore>(std::move(demands), incoming.profile);
}

std::unique_ptr<NodeScore> make_balance_score(const IncomingPod& incoming) {
  const ResourceTable& table = incoming.cluster.resources();
  Demands demands;
  for (const auto& [resource, request, weight] : scored_resources(incoming).for_balance) {
    demands.exact.push_back(
        {table.allocatable(resource).data(), table.requested(resource).data(), request, weight});
    if (const ResourceTable::FloatColumns* floats = table.float_columns(resource))
      demands.rough.push_back(
          {floats->per_unit.data(), floats->requested.data(), static_cast<float>(request)});
  }
  const KubernetesVersion& version = incoming.cluster.snapshot().version;
  if (version.has(Feature::balance_skips_best_effort) &&
      absl::c_all_of(demands.exact, [](const kernel::Demand& demand) { return demand.request == 0; }))
    return nullptr;
  if (version.has(Feature::balance_scores_the_change)) return std::make_unique<BalanceChangeScore>(demands);
  return std::make_unique<BalanceScore>(std::move(demands));
}

}  // namespace kubestow::schedule
