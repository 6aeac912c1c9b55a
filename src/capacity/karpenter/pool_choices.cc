#include "capacity/karpenter/pool_choices.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "capacity/karpenter/pool_types.h"
#include "machines/platforms.h"
#include "model/phrases.h"

namespace kubestow::capacity {
namespace {

// Returns values that a requirement on a label without a fixed set of values could lead to.
std::vector<std::string> values_suggested_by(const Requirement& requirement) {
  if (requirement.op == Operator::in) return requirement.values;
  int bound = 0;
  const bool is_bound = requirement.op == Operator::greater_than || requirement.op == Operator::less_than;
  if (!is_bound || !absl::SimpleAtoi(requirement.values.at(0), &bound)) return {};
  return {std::to_string(std::int64_t{bound} + (requirement.op == Operator::greater_than ? 1 : -1))};
}

// Returns the labels that follow from the class's family of images.
Labels image_labels(const NodeClass& node_class) {
  const std::string& family = node_class.image_family;
  if (node_class.provider == NodeClassProvider::azure && !node_class.is_windows())
    return {{"kubernetes.azure.com/os-sku", family.starts_with("azurelinux") ? "AzureLinux" : "Ubuntu"}};
  const Labels builds = {
      {"windows2019", "10.0.17763"}, {"windows2022", "10.0.20348"}, {"windows2025", "10.0.26100"}};
  if (const std::string* build = builds.find(family)) return {{"node.kubernetes.io/windows-build", *build}};
  return {};
}

// Returns the region that a zone of AWS (us-east-1a) or Azure (eastus-1) is named after, or "".
std::string region_named_by(const std::string& zone) {
  const std::size_t dash = zone.rfind('-');
  if (dash == std::string::npos || dash + 1 == zone.size() ||
      !absl::ascii_isdigit(static_cast<unsigned char>(zone[dash + 1])))
    return "";
  return zone.substr(0, dash + 2 == zone.size() ? dash : zone.size() - 1);
}

// Whether the key is among those with which a provider describes its instance types.
bool describes_types(const std::string& key) {
  return key.starts_with("karpenter.k8s.aws/instance-") || key.starts_with("eks.amazonaws.com/instance-") ||
         key.starts_with("karpenter.azure.com/sku-");
}

// Builds the PoolChoices of one pool. Each step takes the requirements on the keys that it knows, and what is
// left at the end are the custom labels.
class PoolChooser {
 public:
  PoolChooser(const NodePool& pool, const Members& members, const Snapshot& snapshot, const Demand& demand)
      : pool_(pool),
        members_(members),
        snapshot_(snapshot),
        demand_(demand),
        provider_(machines::karpenter_types(pool.provider)),
        left_(pool.requirements) {
    for (const auto& [key, value] : pool.labels)
      left_.push_back({{key, Operator::in, {value}}, 0, pool.source});
    for (PoolRequirement& each : left_) each.key = standard_key(each.key);
    for (const NodeClass& each : snapshot.node_classes) {
      if (each.name == pool.class_name && each.provider == pool.provider) class_ = &each;
    }
  }

  PoolChoices run(const ZoneLabels& zones) && {
    if (class_ != nullptr) choices_.class_trouble = class_->trouble;
    choose_fixed_labels();
    choose_capacity_types();
    choose_locations(zones);
    choose_types();
    choose_custom_labels();
    return std::move(choices_);
  }

 private:
  void assume(const std::string& text) { choices_.assumptions.push_back("NodePool " + pool_.name + text); }
  void fail(const Source& source, std::string cause) {
    if (!choices_.fault) choices_.fault = {source, std::move(cause)};
  }

  // Removes the requirements whose keys satisfy the predicate from `left_`, and returns them.
  template <typename Predicate>
  std::vector<PoolRequirement> take(Predicate has_key) {
    std::vector<PoolRequirement> taken;
    std::erase_if(left_, [&](const PoolRequirement& each) {
      if (has_key(each.key)) taken.push_back(each);
      return has_key(each.key);
    });
    return taken;
  }

  // Keeps the candidates that meet every requirement, and blames the requirement that removes the last.
  template <typename T, typename Accepts>
  void narrow(std::vector<T>& candidates, const std::vector<PoolRequirement>& requirements, const char* noun,
              Accepts accepts) {
    for (const PoolRequirement& each : requirements) {
      const std::size_t before = candidates.size();
      std::erase_if(candidates, [&](const T& candidate) { return !accepts(each, candidate); });
      if (candidates.empty() && before > 0)
        fail(each.source, fmt::format("its requirement on {}{} rules out the last {}", each.key,
                                      each.op == Operator::in ? " (" + some_of(each.values) + ")" : "",
                                      counted(before, noun)));
    }
  }
  static bool accepts_labels(const Requirement& requirement, const Labels& labels) {
    return requirement.accepts(labels.find(requirement.key));
  }

  void choose_fixed_labels() {
    const bool asks_for_windows = absl::c_any_of(left_, [](const Requirement& each) {
      return each.key == label::kOs && each.op == Operator::in &&
             each.values == std::vector<std::string>{"windows"};
    });
    Labels& fixed = choices_.fixed;
    fixed.set(label::kOs,
              (class_ != nullptr ? class_->is_windows() : asks_for_windows) ? "windows" : "linux");
    fixed.set(label::kNodePool, pool_.name);
    if (!pool_.class_label.empty()) fixed.set(pool_.class_label, pool_.class_name);
    if (pool_.provider == NodeClassProvider::eks_auto_mode)
      fixed.set("eks.amazonaws.com/compute-type", "auto");
    if (class_ != nullptr) fixed.override_with(image_labels(*class_));
    std::vector<Labels> only = {fixed};
    narrow(only, take([&](const std::string& key) { return fixed.contains(key); }), "value", accepts_labels);
    fixed.override_with({{"karpenter.sh/registered", "true"}, {"karpenter.sh/initialized", "true"}});
    if (pool_.provider == NodeClassProvider::other) {
      assume(fmt::format(" has a {}, which is not read, so it offers only the types of its nodes",
                         pool_.class_kind));
    } else if (class_ == nullptr) {
      assume(fmt::format(": its {} {} is not in the input, so new nodes are sized {}by default settings",
                         pool_.class_kind, pool_.class_name,
                         members_.empty() ? "" : "like its present ones, or "));
    }
  }

  void choose_capacity_types() {
    std::vector<Labels>& types = choices_.capacity_types;
    for (const std::string_view each : {kSpot, kOnDemand, kReserved})
      types.push_back(machines::capacity_type_labels(pool_.provider, each));
    const Labels keys = types.front();
    narrow(types, take([&](const std::string& key) { return keys.contains(key); }), "capacity type",
           accepts_labels);
    if (types.empty() || types.back().value_or(label::kCapacityType) != kReserved) return;
    // No object says how much of a reservation is free, so a plan relies on one only if it has to.
    if (types.size() > 1) return types.pop_back();
    if (class_ != nullptr) choices_.reservations = class_->reservations;
    if (choices_.reservations.empty()) types.clear();
    assume(types.empty() ? " allows only reserved capacity, and the input shows no reservation"
                         : " allows only reserved capacity, of which any amount is taken to be free");
  }

  // Returns the zones in which the pool is taken to launch, if its node class does not list them.
  std::set<std::string> assumed_zones() {
    std::set<std::string> zones;
    for (const PoolRequirement& each : left_) {
      if (each.key == label::kZone && each.op == Operator::in)
        zones.insert(each.values.begin(), each.values.end());
    }
    if (!zones.empty()) return zones;
    for (const auto& node : snapshot_.nodes) zones.insert(node->zone());
    for (const Subnet& subnet : snapshot_.subnets) zones.insert(subnet.zone);
    zones.erase("");
    // An AKS node outside the zones has the zone 0, in which Karpenter launches only if the region has none.
    if (zones.size() > 1) zones.erase("0");
    if (snapshot_.nodes.empty() && zones.empty()) zones = {"zone-a", "zone-b", "zone-c"};
    if (zones.empty()) return {""};
    assume(" names no zone, so it is taken to launch in " + some_of({zones.begin(), zones.end()}));
    return zones;
  }

  // Returns the subnets of the input that the node class selects in the zone.
  [[nodiscard]] std::set<std::string> selected_subnets(const std::string& zone) const {
    std::set<std::string> names;
    for (const Subnet& subnet : snapshot_.subnets) {
      if (class_ != nullptr && (subnet.zone == zone || subnet.zone.empty()) &&
          absl::c_any_of(class_->subnet_terms, [&](const NodeClass::SubnetTerm& term) {
            return term.name.empty() ? term.tags.matches(subnet.tags) : term.name == subnet.name;
          }))
        names.insert(subnet.name);
    }
    return names.empty() ? subnets_in(zone, members_, snapshot_) : names;
  }

  void choose_locations(const ZoneLabels& zones) {
    std::vector<PoolLocation>& locations = choices_.locations;
    const auto add = [&](const std::string& zone, const std::string& subnet) -> Labels& {
      PoolLocation& added = locations.emplace_back(PoolLocation{{zone, subnet}});
      zones.label_for(zone, added.labels);
      if (const std::string region = region_named_by(zone); !region.empty())
        added.labels.set_if_absent(label::kRegion, region);
      return added.labels;
    };
    if (class_ != nullptr && !class_->subnets.empty()) {
      std::set<Location> seen;
      for (const NodeClass::ResolvedSubnet& each : class_->subnets) {
        const std::set<std::string> subnets = network::find_subnet(snapshot_, each.id)
                                                  ? std::set{each.id}
                                                  : subnets_in(each.zone, members_, snapshot_);
        for (const std::string& subnet : subnets) {
          if (!seen.emplace(each.zone, subnet).second) continue;
          Labels& labels = add(each.zone, subnet);
          if (!each.zone_id.empty()) labels.set(kZoneIdLabel, each.zone_id);
        }
      }
    } else {
      for (const std::string& zone : assumed_zones()) {
        for (const std::string& subnet : selected_subnets(zone)) add(zone, subnet);
      }
    }
    // Where no location has a region or zone id, the requirements on those are left to give it one.
    const auto is_known = [&](const std::string& key) {
      return key == label::kZone ||
             absl::c_any_of(locations, [&](const PoolLocation& each) { return each.labels.contains(key); });
    };
    narrow(locations, take(is_known), "zone", [](const Requirement& each, const PoolLocation& place) {
      return accepts_labels(each, place.labels);
    });
  }

  // A type that one of the pool's nodes has is offered even if the tables lack it.
  void add_types_of_members() {
    std::set<std::string> names;
    for (const Node* node : members_) {
      const std::string name = node->labels.value_or(label::kInstanceType);
      if (node->allocatable.empty() || !names.insert(name).second ||
          absl::c_any_of(provider_.types,
                         [&](const machines::OfferedType& each) { return each.type->name == name; }))
        continue;
      machines::NodeSize size{node->capacity, node->allocatable};
      size.capacity.fill_gaps_from(size.allocatable);
      choices_.types.push_back({name, &node->labels, std::move(size)});
    }
  }

  void choose_types() {
    std::set<std::string>& keys = choices_.type_keys = provider_.keys;
    keys.insert({std::string(label::kInstanceType), std::string(label::kArch)});
    std::vector<PoolType>& types = choices_.types;
    add_types_of_members();
    const bool is_windows = choices_.fixed.value_or(label::kOs) == "windows";
    for (const machines::OfferedType& each : provider_.types) {
      const std::string& architecture = each.type->architecture;
      const bool has_image = class_ == nullptr || class_->architectures.empty() ||
                             absl::c_linear_search(class_->architectures, architecture);
      if (has_image && (!is_windows || architecture == "amd64"))
        types.push_back({each.type->name, &each.labels, {}, each.is_exotic});
    }
    const std::vector<PoolRequirement> requirements =
        take([&](const std::string& key) { return keys.contains(key); });
    narrow(types, pool_.provider != NodeClassProvider::other ? requirements : std::vector<PoolRequirement>{},
           "known instance type",
           [](const Requirement& each, const PoolType& type) { return accepts_labels(each, *type.labels); });
    const PoolSizer sizer(pool_, class_, is_windows, members_, snapshot_);
    for (PoolType& type : types) {
      if (type.size.capacity.empty()) type.size = sizer.size_of(*machines::find_instance_type(type.name));
    }
    for (const auto& limit : pool_.limits) {
      const std::string& resource = limit.first;
      if (resource != kNodeCount && !types.empty() && !machines::is_gpu(resource) &&
          absl::c_none_of(types, [&](const PoolType& type) { return type.size.capacity.contains(resource); }))
        assume(
            fmt::format(" has a limit on {}, which none of its types has, so it limits nothing", resource));
    }
    const std::vector<PoolType> allowed = types;
    for (const PoolRequirement& each : requirements) {
      if (each.min_values < 2 || types.empty()) continue;
      for (const NodeSelector& selector : demand_.selectors()) {
        if (!leaves_min_values(selector, each, allowed, keys)) choices_.too_narrow.push_back(selector);
      }
      const std::size_t before = types.size();
      keep_flexible_types(each, allowed, types);
      if (types.size() < before || !choices_.too_narrow.empty())
        choices_.notes_for_pending.push_back(fmt::format(
            "NodePool {} launches a node only if {} values of {} would all do, as its minValues asks",
            pool_.name, each.min_values, each.key));
      if (types.empty())
        fail(each.source, fmt::format("its types have fewer than the {} values of {} that minValues asks for",
                                      each.min_values, each.key));
    }
  }

  // Returns the values that a node could get for the label, one for each case that pods can tell apart. An
  // empty optional stands for a node without the label.
  std::vector<std::optional<std::string>> custom_values(const std::string& key,
                                                        const std::vector<PoolRequirement>& requirements) {
    std::vector<std::optional<std::string>> values;
    const auto suggest = [&](const Requirement& each) {
      for (std::string& value : values_suggested_by(each)) values.emplace_back(std::move(value));
    };
    absl::c_for_each(requirements, suggest);
    absl::c_for_each(demand_.requirements_on(key), suggest);
    // Karpenter picks a random number for a label that must exist and that no pod asks for.
    values.emplace_back("0");
    if (absl::c_any_of(requirements,
                       [](const Requirement& each) { return each.op == Operator::does_not_exist; }))
      values = {std::nullopt};
    narrow(values, requirements, "value",
           [](const Requirement& each, const std::optional<std::string>& value) {
             return each.accepts(value ? &*value : nullptr);
           });
    std::set<std::string> signatures;
    std::erase_if(values, [&](const std::optional<std::string>& value) {
      return value && !signatures.insert(demand_.signature({{key, *value}}, {key})).second;
    });
    return values;
  }

  void choose_custom_labels() {
    const auto is_named = [&](const std::string& key) {
      return demand_.mentions(key) ||
             absl::c_any_of(left_, [&](const Requirement& each) { return each.key == key; });
    };
    std::set<std::string> unrecorded;
    for (const Requirement& each : provider_.unrecorded) {
      if (is_named(each.key)) unrecorded.insert(each.key);
    }
    for (const PoolRequirement& each : left_) {
      if (describes_types(each.key)) unrecorded.insert(each.key);
    }
    for (const Requirement& each : provider_.on_request) unrecorded.erase(each.key);
    for (const std::string& key : unrecorded)
      assume(": which types have the label " + key + " is not known, so any is taken to");
    for (const auto* well_known : {&provider_.on_request, &provider_.unrecorded}) {
      for (const Requirement& each : *well_known) {
        if (is_named(each.key)) left_.push_back({each, 0, pool_.source});
      }
    }
    constexpr std::size_t kMostCombinations = 64;
    std::vector<Labels>& sets = choices_.custom_labels = {{}};
    while (!left_.empty()) {
      const std::string key = left_.front().key;
      std::vector<Labels> longer;
      for (const auto& value :
           custom_values(key, take([&](const std::string& other) { return other == key; }))) {
        if (longer.size() + sets.size() > kMostCombinations) {
          assume(
              fmt::format(" allows more than {} combinations of labels, so some values of {} are not tried",
                          kMostCombinations, key));
          break;
        }
        for (Labels labels : sets) {
          if (value) labels.set(key, *value);
          longer.push_back(std::move(labels));
        }
      }
      sets = std::move(longer);
    }
  }

  const NodePool& pool_;
  const Members& members_;
  const Snapshot& snapshot_;
  const Demand& demand_;
  const machines::ProviderTypes& provider_;
  const NodeClass* class_ = nullptr;
  std::vector<PoolRequirement> left_;
  PoolChoices choices_;
};

}  // namespace

PoolChoices choices_of(const NodePool& pool, const Members& members, const Snapshot& snapshot,
                       const Demand& demand, const ZoneLabels& zones) {
  return PoolChooser(pool, members, snapshot, demand).run(zones);
}

}  // namespace kubestow::capacity
