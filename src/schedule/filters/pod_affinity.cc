#include <absl/algorithm/container.h>

#include "schedule/affinity_terms.h"
#include "schedule/domain_counts.h"
#include "schedule/filters/plugin.h"

namespace kubestow::schedule {
namespace {

// The filter for required pod affinity. For each topology key, the node's domain must have a pod that matches
// all the required terms.
class AttractionFilter final : public Filter {
 public:
  AttractionFilter(CountsByKey counts, bool matches_itself)
      : counts_(std::move(counts)), matches_itself_(matches_itself) {}

  Reasons check(NodeId node) override {
    const bool first = is_first_of_its_kind();
    const bool satisfied = absl::c_all_of(counts_, [&](const DomainCounts& counts) {
      return first ? counts.topology().labelled().contains(node) : counts.at(node) > 0;
    });
    return satisfied ? Reasons{} : Reasons{{ReasonCode::pod_affinity}};
  }

  void narrow(NodeSet& nodes) override {
    const bool first = is_first_of_its_kind();
    for (DomainCounts& counts : counts_) {
      NodeSet occupied;
      for (const DomainCounts::Level& level : counts.levels()) occupied |= level.nodes;
      nodes &= first ? counts.topology().labelled() : occupied;
    }
  }

  void apply(const Change& change) override { counts_.apply(change); }
  void list_domain_rules(std::vector<DomainRule>& domain_rules) const override {
    counts_.list_as(DomainRule::Effect::attracts, domain_rules);
  }

 private:
  // A pod that matches its own terms needs no matching pod while there is none. Without this exception, pods
  // that have affinity only to each other could never start.
  [[nodiscard]] bool is_first_of_its_kind() const { return matches_itself_ && !counts_.has_pods(); }

  CountsByKey counts_;
  bool matches_itself_;
};

// The filter for required anti-affinity, either of the incoming pod or of bound pods toward it. A node passes
// only if none of its domains has a counted pod.
class RepulsionFilter final : public Filter {
 public:
  RepulsionFilter(CountsByKey counts, ReasonCode reason, bool pod_has_required_terms)
      : counts_(std::move(counts)),
        reason_(reason),
        pod_has_required_terms_(pod_has_required_terms),
        repelled_(counts_.has_pods()) {}

  Reasons check(NodeId node) override {
    const bool repelled =
        absl::c_any_of(counts_, [&](const DomainCounts& counts) { return counts.at(node) > 0; });
    return repelled ? Reasons{{reason_}} : Reasons{};
  }

  void narrow(NodeSet& nodes) override {
    for (DomainCounts& counts : counts_) {
      for (const DomainCounts::Level& level : counts.levels()) nodes -= level.nodes;
    }
  }

  void apply(const Change& change) override {
    counts_.apply(change);
    repelled_ = counts_.has_pods();
  }

  void list_domain_rules(std::vector<DomainRule>& domain_rules) const override {
    counts_.list_as(DomainRule::Effect::repels, domain_rules);
  }

  // kube-scheduler skips the whole plugin if the incoming pod has no required term and no bound pod repels
  // it. It then overlooks the anti-affinity of nominated pods, and so does this filter.
  void suppose(const Change& change) override {
    if (pod_has_required_terms_ || repelled_) counts_.apply(change);
  }

 private:
  CountsByKey counts_;
  ReasonCode reason_;
  bool pod_has_required_terms_;
  bool repelled_;
};

// The filter of kube-scheduler's InterPodAffinity plugin.
class PodAffinityPlugin final : public FilterPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    Cluster& cluster = incoming.cluster;
    const ResolvedTerms& own = affinity_terms(incoming);
    CountsByKey attracting(cluster);
    CountsByKey avoided(cluster);
    for (const auto& [term, topology, counted] : own.terms) {
      if (term->required()) (term->anti ? avoided : attracting).include(*topology, counted);
    }
    if (own.requires_the_impossible) {
      filters.push_back(std::make_unique<FixedFilter>(cluster.nodes().present(), ReasonCode::pod_affinity));
    } else if (!attracting.empty()) {
      filters.push_back(std::make_unique<AttractionFilter>(std::move(attracting), own.attracts_itself));
    }
    if (!avoided.empty())
      filters.push_back(
          std::make_unique<RepulsionFilter>(std::move(avoided), ReasonCode::pod_anti_affinity, true));

    CountsByKey repelling(cluster);
    for (const auto* carriers : cluster.counters().terms_targeting(cluster.state(incoming.id).shape)) {
      const auto& [term, counter] = *carriers;
      if (term.anti && term.weight == 0)
        repelling.include(cluster.nodes().topology(term.topology_key), {{counter, term.sign}});
    }
    if (!repelling.empty()) {
      const bool has_required_terms =
          absl::c_any_of(incoming.spec.affinity, std::mem_fn(&AffinityTerm::required));
      filters.push_back(std::make_unique<RepulsionFilter>(
          std::move(repelling), ReasonCode::repelled_by_bound_pod, has_required_terms));
    }
  }

  [[nodiscard]] Reads reads(const Cluster& /*cluster*/, PodId /*pod*/) const override {
    return Reads::domain_counts;
  }

  void add_one_per_node_keys(const Cluster& cluster, PodId pod, OnePerNodeKeys& keys) const override {
    const Pod& example = *cluster.shape(pod).example;
    for (const AffinityTerm& term : example.spec->affinity) {
      if (!term.anti || !term.required()) continue;
      const std::optional<PodQuery> query =
          query_of_incoming_term(term, example.ns, cluster.snapshot().version);
      if (query && cluster.counters().matches(*query, cluster.state(pod).shape))
        keys.push_back(term.topology_key);
    }
  }

  [[nodiscard]] bool is_decided_by_arithmetic(const Cluster& cluster, PodId pod) const override {
    return absl::c_none_of(cluster.pod(pod).spec->affinity, [](const AffinityTerm& term) {
      return term.required() && (!term.anti || term.topology_key != label::kHostname);
    });
  }

  // Only the pod's own anti-affinity is final. More pods can satisfy an affinity, and a bound pod's
  // anti-affinity depends on the incoming pod's labels, which may differ between pods of one spec.
  [[nodiscard]] bool is_final(ReasonCode code) const override {
    return code == ReasonCode::pod_anti_affinity;
  }
};

}  // namespace

std::unique_ptr<FilterPlugin> make_pod_affinity_plugin() { return std::make_unique<PodAffinityPlugin>(); }

}  // namespace kubestow::schedule
