#include "capacity/estimates.h"

#include <absl/algorithm/container.h>

#include "schedule/filters/resources.h"

namespace kubestow {
namespace {

constexpr int kUnlimited = std::numeric_limits<int>::max();

int copies_in(const Estimates::Room& room, const std::vector<ResourceAmount>& requests, int at_most) {
  std::int64_t copies = at_most;
  for (const auto& [resource, amount] : requests) {
    copies = std::min(copies, index_of(resource) < room.size() ? room[resource] / amount : 0);
  }
  return static_cast<int>(std::max<std::int64_t>(copies, 0));
}

bool excludes_its_own_kind(const Cluster& cluster, PodId id, const Node& node) {
  const Pod& pod = cluster.pod(id);
  return !cluster.shape(id).ports.empty() ||
         absl::c_any_of(pod.spec->affinity, [&](const AffinityTerm& term) {
           if (!term.anti || !term.required() || !node.labels.contains(term.topology_key)) return false;
           const std::optional<PodQuery> query = query_of_incoming_term(term, pod.ns);
           return query && cluster.counters().matches(*query, cluster.state(id).shape);
         });
}

}  // namespace

Estimates::Estimates(Scheduler& scheduler, const Catalog& catalog)
    : cluster_(scheduler.cluster()), catalog_(catalog) {
  for (const OfferId offer : catalog.offer_ids()) {
    Growth trial(scheduler, catalog);
    const NodeId node = trial.add(offer);
    OfferFacts facts{catalog.offers[offer].make_node(cluster_.nodes()[node].name), {}};
    const ResourceTable& table = cluster_.resources();
    for (std::size_t index = 0; index < table.resource_count(); ++index) {
      const auto resource = static_cast<ResourceId>(index);
      facts.room.add(table.allocatable(resource)[node] - table.requested(resource)[node]);
    }
    facts.runs_all_daemons = cluster_.pods_on(node).size() == trial.daemon_pods().size();
    offers_.add(std::move(facts));
  }
}

const Estimates::ShapeFacts& Estimates::shape(PodId id) {
  const auto [entry, is_new] = shapes_.try_emplace(cluster_.state(id).shape);
  ShapeFacts& facts = entry->second;
  if (!is_new) return facts;
  const PodSpec& spec = *cluster_.pod(id).spec;
  const std::optional<NodeSelector> required = spec.required_nodes();
  facts.requests = checked_requests(cluster_, id);
  for (const OfferId offer : catalog_.offer_ids()) {
    const Node& node = *offers_[offer].node;
    const bool welcome =
        (!required || required->matches(node.name, node.labels)) &&
        absl::c_none_of(node.taints, [&](const Taint& taint) { return repels(taint, spec.tolerations); });
    const int at_most = excludes_its_own_kind(cluster_, id, node) ? 1 : kUnlimited;
    const int copies = welcome ? copies_in(room(offer), facts.requests, at_most) : 0;
    facts.copies.add(copies);
    if (copies == 0) continue;
    const double each = static_cast<double>(std::max<Cost>(catalog_.offers[offer].cost, 1)) / copies;
    if (facts.worth == 0 || each < facts.worth) facts.worth = each;
  }
  return facts;
}

double Estimates::worth_of_filling(OfferId offer, std::span<const Batch> batches) {
  Room left = room(offer);
  double worth = 0;
  for (const Batch& batch : batches) {
    const ShapeFacts& facts = shape(batch.example);
    const int taken = copies_in(left, facts.requests, std::min(batch.count, facts.copies[offer]));
    if (taken == 0) continue;
    for (const auto& [resource, amount] : facts.requests) left[resource] -= taken * amount;
    worth += taken * facts.worth;
  }
  return worth;
}

}  // namespace kubestow
