#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <random>
#include <set>

#include "cloud/provider.h"
#include "kube/listing.h"
#include "network/node_network.h"

namespace kubestow::cloud {
namespace {

constexpr std::string_view kSimulatedId = "kubestow://";

Json taints_of(const Node& node) {
  static constexpr std::array kEffects = {"NoSchedule", "PreferNoSchedule", "NoExecute"};
  Json taints = Json::array();
  for (const Taint& taint : node.taints)
    taints.push_back({{"key", taint.key},
                      {"value", taint.value},
                      {"effect", kEffects.at(static_cast<std::size_t>(taint.effect))}});
  return taints;
}

// The provider for simulated nodes. Its groups are the declared NodeGroups, and it creates and deletes Node
// objects that have no machine behind them.
class SimulatedProvider final : public Provider {
 public:
  explicit SimulatedProvider(ProviderContext context) : context_(std::move(context)) {}

  Inventory describe() override {
    declared_ = context_.declared();
    used_addresses_.clear();
    const auto read = [&](manifest::Value node) {
      for (const manifest::Value address : node["status"]["addresses"].items())
        used_addresses_.insert(address["address"].string());
      const manifest::Value labels = node["metadata"]["labels"];
      const std::string name = node["metadata"]["name"].string();
      const std::string id = node["spec"]["providerID"].string();
      return std::pair(labels[label::kNodeGroup].string(),
                       Instance{.id = name,
                                .node_name = name,
                                .zone = labels[label::kZone].string(),
                                .is_protected = !id.empty() && !id.starts_with(kSimulatedId)});
    };
    const kube::ApiKind kind = {
        .kind = "Node", .version = "v1", .plural = "nodes", .label_selector = std::string(label::kNodeGroup)};
    const auto nodes = kube::list_all(context_.cluster, kind, "", read, context_.deadline.stop);
    Inventory inventory;
    for (const NodeGroup& declared : declared_.groups) {
      constexpr int kNoLimit = 1'000'000;
      CloudGroup& group =
          inventory.groups.emplace_back(CloudGroup{.name = declared.name,
                                                   .min_size = declared.min_size,
                                                   .max_size = declared.max_size.value_or(kNoLimit),
                                                   .spec = nullptr,
                                                   .picks_zone = false});
      for (const auto& [name, instance] : nodes) {
        if (name == group.name) group.instances.push_back(instance);
      }
      group.desired = static_cast<int>(group.instances.size());
    }
    return inventory;
  }

  void resize(const CloudGroup& group, int /*size*/,
              const std::vector<std::shared_ptr<const Node>>& wanted) override {
    for (const auto& node : wanted)
      write_or_throw(context_.cluster, context_.deadline,
                     kube::ApiCall::post(kube::api_path("v1", "nodes"), node_object(group.name, *node)));
  }

  void terminate(const CloudGroup& /*group*/, const Instance& instance) override {
    write_or_throw(context_.cluster, context_.deadline,
                   {"DELETE", kube::api_path("v1", "nodes", "", instance.node_name)});
  }

 private:
  Json node_object(const std::string& group, const Node& planned) {
    const std::string name = fmt::format("{}-{:06x}", group.substr(0, 56), std::random_device()() >> 8);
    Json labels;
    for (const auto& [key, value] : planned.labels) labels[key] = value == planned.name ? name : value;
    const Json ready = {{"type", "Ready"},
                        {"status", "True"},
                        {"reason", "Simulated"},
                        {"lastTransitionTime", kube::timestamp()}};
    return {
        {"metadata", {{"name", name}, {"labels", labels}, {"annotations", {{"kwok.x-k8s.io/node", "fake"}}}}},
        {"spec", {{"providerID", std::string(kSimulatedId) + name}, {"taints", taints_of(planned)}}},
        {"status",
         {{"capacity", resources_object(planned.allocatable)},
          {"conditions", Json::array({ready})},
          {"addresses", addresses_in(planned.planned_subnet)}}}};
  }

  // Returns a Node's status.addresses, with an address of the subnet that no listed node uses. The list is
  // empty if the subnet has no known CIDR block or no such address.
  Json addresses_in(const std::string& subnet) {
    const std::optional<network::SubnetIndex> index = network::find_subnet(declared_, subnet);
    const std::optional<Cidr> block = index ? declared_.subnets[*index].cidr : std::nullopt;
    constexpr std::uint32_t kFirstUsable = 4;
    for (std::uint32_t offset = kFirstUsable; block && offset < block->size(); ++offset) {
      const std::uint32_t bits = block->first + offset;
      const std::string address =
          fmt::format("{}.{}.{}.{}", bits >> 24, bits >> 16 & 255, bits >> 8 & 255, bits & 255);
      if (used_addresses_.insert(address).second)
        return Json::array({{{"type", "InternalIP"}, {"address", address}}});
    }
    return Json::array();
  }

  ProviderContext context_;
  Snapshot declared_;
  std::set<std::string> used_addresses_;
};

}  // namespace

std::unique_ptr<Provider> make_simulated_provider(const ProviderContext& context) {
  if (!context.settings.discovery.empty())
    throw InputError("--provider simulated takes its groups from NodeGroup objects, and has no discovery");
  return std::make_unique<SimulatedProvider>(context);
}

}  // namespace kubestow::cloud
