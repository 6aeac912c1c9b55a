#include <absl/algorithm/container.h>

#include "schedule/affinity_terms.h"
#include "schedule/scores/score.h"

namespace kubestow::schedule {
namespace {

// kube-scheduler's InterPodAffinity score. `credits` holds each domain's sum of term weights, in which
// anti-affinity is negative.
class PodAffinityScore final : public RuleScore {
 public:
  explicit PodAffinityScore(CountsByKey credits) : credits_(std::move(credits)) {}

  bool rate(const NodeSet& /*feasible*/, NodeClasses& classes) override {
    if (!credits_.has_pods()) return false;
    for (DomainCounts& counts : credits_) classes.add(counts, [](int credit) { return credit; });
    const auto all = classes.all();
    const auto [lowest, highest] =
        absl::c_minmax_element(all, [](const auto& a, const auto& b) { return a.raw < b.raw; });
    const double range = highest->raw - lowest->raw;
    if (range == 0) return true;
    // kube-scheduler normalises in floating point, in which 29 out of 100 truncates to 28. This must match
    // it.
    for (NodeClass& each : all) {
      each.scores[ScorePlugin::pod_affinity] = static_cast<int>(100.0 * ((each.raw - lowest->raw) / range));
    }
    return true;
  }

  void apply(const Change& change) override { credits_.apply(change); }
  void list_domain_rules(std::vector<DomainRule>& domain_rules) const override {
    credits_.list_as(DomainRule::Effect::scores, domain_rules);
  }

  [[nodiscard]] Reads reads() const override { return Reads::domain_counts; }

 private:
  CountsByKey credits_;
};

}  // namespace

std::unique_ptr<RuleScore> make_pod_affinity_score(const IncomingPod& incoming) {
  Cluster& cluster = incoming.cluster;
  CountsByKey credits(cluster);
  for (const auto& [term, topology, counted] : affinity_terms(incoming).terms) {
    if (!term->required()) credits.include(*topology, counted, term->anti ? -term->weight : term->weight);
  }
  if (incoming.profile.ignore_preferences_of_bound_pods &&
      absl::c_all_of(incoming.spec.affinity, std::mem_fn(&AffinityTerm::required)))
    return nullptr;
  for (const auto* carriers : cluster.counters().terms_targeting(cluster.state(incoming.id).shape)) {
    const auto& [term, counter] = *carriers;
    const int weight = term.weight == 0 && !term.anti ? incoming.profile.hard_affinity_weight : term.weight;
    if (weight != 0)
      credits.include(cluster.nodes().topology(term.topology_key), {{counter, term.sign}},
                      term.anti ? -weight : weight);
  }
  return credits.empty() ? nullptr : std::make_unique<PodAffinityScore>(std::move(credits));
}

}  // namespace kubestow::schedule
