#include "capacity/growth.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "workload/daemons.h"

namespace kubestow {
namespace {

// A group that is above its limit already stays as it is.
bool allows(const Group& group, int added) {
  return added == 0 || !group.max_size || group.size + added <= *group.max_size;
}

}  // namespace

Cost cost_of(const Purchase& purchase, const Catalog& catalog) {
  return absl::c_inner_product(purchase, catalog.offers, Cost{0}, std::plus(),
                               [](int nodes, const Offer& offer) { return nodes * offer.cost; });
}

int node_count(const Purchase& purchase) { return absl::c_accumulate(purchase, 0); }

bool within_group_limits(const Purchase& purchase, const Catalog& catalog) {
  IdVector<GroupId, int> added;
  added.resize(catalog.groups.size());
  for (const OfferId offer : catalog.offer_ids()) added[catalog.offers[offer].group] += purchase[offer];
  return absl::c_equal(catalog.groups, added, allows);
}

Growth::Growth(Scheduler& scheduler, const Catalog& catalog)
    : scheduler_(scheduler), cluster_(scheduler.cluster()), catalog_(catalog), start_(cluster_.checkpoint()) {
  purchase_.resize(catalog.offers.size());
  added_to_group_.resize(catalog.groups.size());
}

Growth::~Growth() {
  if (!kept_) cluster_.rollback(start_);
}

NodeId Growth::add(OfferId id) {
  const Offer& offer = catalog_.offers[id];
  const Cluster::Checkpoint before = cluster_.checkpoint();
  ++purchase_[id];
  std::string name =
      fmt::format("{}-new-{}", catalog_.groups[offer.group].name, ++added_to_group_[offer.group]);
  while (cluster_.nodes().find(name)) name += "x";
  const NodeId node = cluster_.add_node(offer.make_node(name));

  std::vector<PodId> pods;
  for (const auto* daemons : {&cluster_.snapshot().daemons, &offer.inferred_daemons}) {
    for (const DaemonTemplate& daemon : *daemons) {
      if (runs_on(daemon, cluster_.nodes()[node]))
        pods.push_back(cluster_.add_pod(daemon_pod(daemon, cluster_.nodes()[node])));
    }
  }
  absl::c_stable_sort(
      pods, [&](PodId a, PodId b) { return cluster_.state(a).priority > cluster_.state(b).priority; });
  for (const PodId pod : pods) {
    if (scheduler_.would_try(pod) && scheduler_.fits(pod, node)) scheduler_.place(pod, node);
    daemon_pods_.push_back(pod);
  }
  added_.push_back({node, id, pods.size(), before});
  return node;
}

void Growth::add(const Purchase& purchase) {
  for (const OfferId offer : catalog_.offer_ids()) {
    for (int count = 0; count < purchase[offer]; ++count) add(offer);
  }
}

void Growth::take_back_last() {
  const Added& last = added_.back();
  cluster_.rollback(last.before);
  --purchase_[last.offer];
  --added_to_group_[catalog_.offers[last.offer].group];
  daemon_pods_.resize(daemon_pods_.size() - last.daemons);
  added_.pop_back();
}

bool Growth::has_room_for(OfferId offer) const {
  const GroupId group = catalog_.offers[offer].group;
  return allows(catalog_.groups[group], added_to_group_[group] + 1);
}

}  // namespace kubestow
