#include "network/node_network.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "network/models/model.h"

namespace kubestow::network {
namespace {

template <typename Predicate>
std::optional<SubnetIndex> first_subnet(const Snapshot& snapshot, Predicate predicate) {
  const auto found = absl::c_find_if(snapshot.subnets, predicate);
  if (found == snapshot.subnets.end()) return std::nullopt;
  return static_cast<SubnetIndex>(found - snapshot.subnets.begin());
}

const AddressModel* address_model_of(const Snapshot& snapshot, const Node& node) {
  static constexpr std::array kModels = {
#define ADDRESS_MODEL(name) &(name),
#include "network/models/models.def"
  };
  const auto* model =
      absl::c_find_if(kModels, [&](const AddressModel* each) { return each->applies(snapshot, node); });
  return model != kModels.end() && !snapshot.has_assumed_nodes() ? *model : nullptr;
}

}  // namespace

const AddressModel& usual_address_model(const Snapshot& snapshot) {
  static const AddressModel kNone;
  const AddressModel* usual = snapshot.nodes.empty() ? address_model_of(snapshot, {}) : nullptr;
  std::map<const AddressModel*, int> nodes;
  for (const auto& node : snapshot.nodes) {
    const AddressModel* model = address_model_of(snapshot, *node);
    if (model != nullptr && ++nodes[model] > nodes[usual]) usual = model;
  }
  return usual != nullptr ? *usual : kNone;
}

std::map<SubnetIndex, int> NodeNetwork::needed_to_boot() const {
  std::map<SubnetIndex, int> needed;
  if (own_subnet) needed[*own_subnet] = 1;
  for (const Reservation& each : reservations) needed[each.subnet] += each.addresses;
  return needed;
}

std::optional<SubnetIndex> find_subnet(const Snapshot& snapshot, const std::string& name) {
  if (name.empty()) return std::nullopt;
  const auto by_name = first_subnet(snapshot, [&](const Subnet& subnet) { return subnet.name == name; });
  if (by_name) return by_name;
  const auto is_tagged = [&](const Subnet& subnet) { return subnet.tags.value_or("Name") == name; };
  const std::optional<SubnetIndex> by_tag = first_subnet(snapshot, is_tagged);
  if (by_tag && absl::c_count_if(snapshot.subnets, is_tagged) > 1) {
    throw InputError(
        snapshot.subnets[*by_tag].source,
        fmt::format("several subnets have the Name tag {}; name the one that is meant by its id", name));
  }
  return by_tag;
}

std::optional<SubnetIndex> subnet_of(const Snapshot& snapshot, const Node& node) {
  if (!node.address) return find_subnet(snapshot, node.planned_subnet);
  const auto holds = [&](const Subnet& subnet) {
    return subnet.cidr && subnet.cidr->contains(*node.address);
  };
  // Several VPCs may use the same block, and the zone then tells some of them apart.
  const auto in_zone = first_subnet(
      snapshot, [&](const Subnet& subnet) { return holds(subnet) && subnet.zone == node.zone(); });
  return in_zone ? in_zone : first_subnet(snapshot, holds);
}

std::optional<SubnetIndex> pod_range_of(const Snapshot& snapshot, const Node& node) {
  if (!node.pod_cidr) return std::nullopt;
  return first_subnet(
      snapshot, [&](const Subnet& subnet) { return subnet.cidr && subnet.cidr->contains(*node.pod_cidr); });
}

bool is_pod_range(const Snapshot& snapshot, SubnetIndex subnet) {
  return absl::c_any_of(snapshot.nodes,
                        [&](const auto& node) { return pod_range_of(snapshot, *node) == subnet; });
}

NodeNetwork describe_network(const Snapshot& snapshot, const Node& node, Warnings& warnings) {
  NodeNetwork network;
  constexpr std::int64_t kMostPodSlots = 1'000'000;
  network.pod_slots = static_cast<int>(std::min(node.allocatable.value_or("pods").in_units(), kMostPodSlots));
  if (snapshot.has_assumed_nodes()) return network;
  network.own_subnet = subnet_of(snapshot, node);
  network.model = address_model_of(snapshot, node);
  if (network.model != nullptr) network.model->describe(snapshot, node, network, warnings);
  if (!snapshot.subnets.empty() && !network.own_subnet && network.reservations.empty())
    warnings.add(node.source, "some nodes are in none of the input's subnets, so they are charged to none");
  return network;
}

}  // namespace kubestow::network
