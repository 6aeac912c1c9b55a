#include "capacity/karpenter/pool_offerings.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "capacity/karpenter/pool_choices.h"
#include "model/requests.h"
#include "workload/daemons.h"

namespace kubestow::capacity {
namespace {

// A type at one capacity type and in one zone, with the measures by which another may dominate it.
struct TypeChoice {
  const PoolType* type;
  const Labels* capacity_type;
  machines::Price price;
  bool is_last_resort;  // whether any other choice that is as large goes first, whatever it costs
  // More is better in each. They begin with the resources, and end with the use of each limit, negated.
  std::vector<std::int64_t> measures;
};

bool dominates(const TypeChoice& a, const TypeChoice& b) {
  return std::equal(a.measures.begin(), a.measures.end(), b.measures.begin(), std::greater_equal());
}

// Makes the offerings of one pool from its choices.
class PoolOfferer {
 public:
  PoolOfferer(GroupId group, const PoolChoices& choices, const Members& members, const Demand& demand,
              OfferingMaker& maker)
      : group_(group),
        pool_(*maker.catalog().groups[group].pool),
        choices_(choices),
        members_(members),
        demand_(demand),
        maker_(maker),
        snapshot_(maker.snapshot()) {
    absl::c_copy_if(choices.type_keys, std::back_inserter(keys_of_types_),
                    [&](const std::string& key) { return demand.mentions(key); });
    for (const auto& [key, value] : machines::capacity_type_labels(pool_.provider, kSpot))
      keys_of_capacity_.push_back(key);
    blank_.labels = choices.fixed;
    blank_.taints = pool_.taints;
    blank_.source = pool_.source;
    const Node* example = members.empty() ? nullptr : members.front();
    for (const auto& node : snapshot_.nodes) {
      if (example == nullptr &&
          node->labels.value_or(label::kOs, "linux") == choices.fixed.value_or(label::kOs))
        example = node.get();
    }
    if (example != nullptr) inherit_cluster_traits(*example, blank_);
    for (const Node* node : members) {
      for (const auto& [driver, limit] : node->csi.volume_limits)
        blank_.csi.volume_limits.set(driver,
                                     std::min(limit, blank_.csi.volume_limits.value_or(driver, limit)));
    }
  }

  void add_all() {
    // Prices differ between zones only where the user says so.
    const bool varies_by_zone =
        !choices_.reservations.empty() ||
        absl::c_any_of(snapshot_.prices, [](const DeclaredPrice& each) { return !each.zone.empty(); });
    std::vector<std::pair<Node, machines::Price>> worthwhile;
    for (const PoolLocation& location : choices_.locations) {
      if (varies_by_zone || worthwhile.empty()) {
        worthwhile.clear();
        for (const TypeChoice& choice : undominated_in(location.place.first))
          worthwhile.emplace_back(node_of(choice), choice.price);
      }
      for (const Labels& custom : choices_.custom_labels) {
        for (const auto& [node, price] : worthwhile) add(node, price, location, custom);
      }
    }
  }

 private:
  [[nodiscard]] TypeChoice choice_of(const PoolType& type, const Labels& capacity_type,
                                     const std::string& zone) const {
    const std::optional<double> declared = maker_.catalog().groups[group_].hourly_cost;
    const machines::Price price =
        declared ? machines::Price{*declared, machines::PriceBasis::declared}
                 : machines::price_of(
                       {type.name, *capacity_type.find(label::kCapacityType), zone, type.size.capacity},
                       snapshot_.prices);
    TypeChoice choice{&type, &capacity_type, price,
                      type.is_exotic || price.basis == machines::PriceBasis::size};
    for (const std::string& resource : demand_.resources())
      choice.measures.push_back(scheduler_amount(resource, type.size.allocatable.value_or(resource)));
    // A larger pod limit is of no use without the addresses or disks for the pods.
    if (const machines::InstanceType* known = machines::find_instance_type(type.name)) {
      const std::int64_t slots = type.size.allocatable.value_or("pods").in_units();
      choice.measures.push_back(std::min<std::int64_t>(known->default_max_pods(), slots));
      choice.measures.push_back(snapshot_.storage.classes.empty() ? 0 : known->max_data_disks);
    } else {
      choice.measures.resize(choice.measures.size() + 2);
    }
    for (const auto& [resource, most] : pool_.limits)
      choice.measures.push_back(-scheduler_amount(resource, type.size.capacity.value_or(resource)));
    return choice;
  }

  [[nodiscard]] std::vector<TypeChoice> undominated_in(const std::string& zone) const {
    std::map<std::string, std::vector<TypeChoice>> by_signature;
    for (const PoolType& type : choices_.types) {
      const auto is_for_it = [&](const NodeClass::Reservation& each) {
        return each.instance_type == type.name && each.zone == zone;
      };
      if (!choices_.reservations.empty() && absl::c_none_of(choices_.reservations, is_for_it)) continue;
      const std::string of_type = demand_.signature(*type.labels, keys_of_types_);
      for (const Labels& capacity_type : choices_.capacity_types)
        by_signature[of_type + demand_.signature(capacity_type, keys_of_capacity_)].push_back(
            choice_of(type, capacity_type, zone));
    }
    std::vector<TypeChoice> all;
    for (auto& [signature, alike] : by_signature) {
      absl::c_stable_sort(alike, [](const TypeChoice& a, const TypeChoice& b) {
        return std::tie(a.is_last_resort, a.price.hourly, b.measures) <
               std::tie(b.is_last_resort, b.price.hourly, a.measures);
      });
      const std::size_t first = all.size();
      for (TypeChoice& choice : alike) {
        if (absl::c_none_of(std::span(all).subspan(first),
                            [&](const TypeChoice& kept) { return dominates(kept, choice); }))
          all.push_back(std::move(choice));
      }
    }
    return all;
  }

  // Returns a node of the type, in no location yet.
  [[nodiscard]] Node node_of(const TypeChoice& choice) const {
    Node node = blank_;
    for (const auto& [key, value] : *choice.type->labels) {
      if (choices_.type_keys.contains(key)) node.labels.set(key, value);
    }
    node.labels.override_with(*choice.capacity_type);
    for (const std::string_view key : {label::kArch, label::kOs, label::kInstanceType}) {
      if (node.labels.contains(key))
        node.labels.set(fmt::format("beta.kubernetes.io{}", key.substr(key.find('/'))),
                        node.labels.value_or(key));
    }
    node.capacity = choice.type->size.capacity;
    node.allocatable = choice.type->size.allocatable;
    if (const machines::InstanceType* type = machines::find_instance_type(choice.type->name))
      node.csi.volume_limits.override_with(machines::attach_limits(*type));
    for (const Node* member : members_) {
      if (member->labels.value_or(label::kInstanceType) == choice.type->name)
        node.csi.volume_limits.override_with(member->csi.volume_limits);
    }
    return node;
  }

  void add(const Node& of_type, const machines::Price& price, const PoolLocation& location,
           const Labels& custom) {
    Offering offering{
        .group = group_, .prototype = of_type, .hostname_keys = {std::string(label::kHostname)}};
    for (const Labels* labels : {&location.labels, &custom}) offering.prototype.labels.override_with(*labels);
    offering.prototype.planned_subnet = location.place.second;
    Offering& added = maker_.add(std::move(offering), price, members_);
    added.alternatives =
        alternatives_
            .try_emplace(fmt::format("{}\n{}\n{}", location.place.first, location.place.second,
                                     demand_.domains(added.prototype.labels)),
                         static_cast<OfferingId>(maker_.catalog().offerings.size() - 1))
            .first->second;
    for (const auto* daemons : {&snapshot_.daemons, &std::as_const(added.inferred_daemons)}) {
      for (const DaemonTemplate& daemon : *daemons) {
        if (!workload::runs_on(daemon, added.prototype)) continue;
        add_to(added.daemon_requests, pod_requests(*daemon.prototype.spec));
        added.daemon_requests["pods"] += Quantity::units(1);
      }
    }
  }

  GroupId group_;
  const NodePool& pool_;
  const PoolChoices& choices_;
  const Members& members_;
  const Demand& demand_;
  OfferingMaker& maker_;
  const Snapshot& snapshot_;
  // The labels of types and of capacity types that some pod looks at.
  std::vector<std::string> keys_of_types_;
  std::vector<std::string> keys_of_capacity_;
  Node blank_;                                      // what all the pool's new nodes have in common
  std::map<std::string, OfferingId> alternatives_;  // the first offering of each location and set of domains
};

}  // namespace

void add_pool_offerings(GroupId id, const Members& members, const Demand& demand, OfferingMaker& maker) {
  Group& group = maker.catalog().groups[id];
  const NodePool& pool = *group.pool;
  PoolChoices choices = choices_of(pool, members, maker.snapshot(), demand, maker.zones());
  group.fault = choices.fault;
  group.too_narrow = choices.too_narrow;
  group.assumptions = choices.assumptions;
  group.notes_for_pending = choices.notes_for_pending;
  if (group.fault) {
    group.why_it_cannot_grow = "allows no node, as " + group.fault->cause;
  } else if (pool.is_static) {
    group.why_it_cannot_grow = "has a fixed number of replicas";
  } else if (!pool.trouble.empty()) {
    group.why_it_cannot_grow = pool.trouble;
  } else if (!choices.class_trouble.empty()) {
    group.why_it_cannot_grow = "has a node class that " + choices.class_trouble;
  } else {
    PoolOfferer(id, choices, members, demand, maker).add_all();
  }
}

void add_pool_limits(Catalog& catalog, const Snapshot& snapshot) {
  for (const NodePool& pool : snapshot.node_pools) {
    for (const auto& [resource, most] : pool.limits) {
      catalog.add_limit(
          {.name = fmt::format("its limit of {} {}", to_text(most), resource),
           .resource = resource,
           .most = scheduler_amount(resource, most),
           .nodes = NodeSelector::of(Selector::of({{std::string(label::kNodePool), pool.name}}))},
          snapshot);
    }
  }
}

}  // namespace kubestow::capacity
