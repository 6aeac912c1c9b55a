#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <set>

#include "cloud/aws/node_templates.h"

namespace kubestow::cloud {
namespace {

// The size limits that --nodes gives for a group.
struct ListedGroup {
  int min_size = 0;
  int max_size = 0;
};

void read_instances(pugi::xml_node source, CloudGroup& group) {
  for (const pugi::xml_node instance : source.child("Instances")) {
    const std::string_view state = instance.child_value("LifecycleState");
    // Instances on standby, being detached or in a warm pool do not count towards the desired capacity.
    if (state.ends_with("Standby") || state.starts_with("Detach") || state.starts_with("Warmed")) continue;
    const std::string id = instance.child_value("InstanceId");
    const std::string zone = instance.child_value("AvailabilityZone");
    group.instances.push_back({.id = id,
                               .provider_id = fmt::format("aws:///{}/{}", zone, id),
                               .zone = zone,
                               .is_leaving = state.starts_with("Terminat")});
  }
}

// Whether the group's desired capacity is in weights, vCPUs or memory, and so is not a number of instances.
bool counts_in_weights(pugi::xml_node source) {
  return !source
              .select_node(
                  "DesiredCapacityType[text() and . != 'units'] | "
                  "MixedInstancesPolicy//WeightedCapacity[text() and . != 1]")
              .node()
              .empty();
}

// The provider for AWS. Each group is an EC2 Auto Scaling group, found by its tags or named with --nodes.
class AwsProvider final : public Provider {
 public:
  explicit AwsProvider(const ProviderContext& context) : aws_(context.deadline), templates_(aws_) {
    for (const std::string& spec : context.settings.discovery) {
      const auto terms = discovery_terms(spec, "asg:tag=");
      if (terms.empty()) throw InputError("--node-group-auto-discovery names no tag");
      wanted_tags_.insert(terms.begin(), terms.end());
    }
    for (const std::string& spec : context.settings.listed) {
      const std::vector<std::string> parts = absl::StrSplit(spec, absl::MaxSplits(':', 2));
      ListedGroup sizes;
      if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &sizes.min_size) ||
          !absl::SimpleAtoi(parts[1], &sizes.max_size) || sizes.min_size < 0 ||
          sizes.max_size < sizes.min_size)
        throw InputError("--nodes: expected MIN:MAX:NAME, found " + spec);
      listed_[parts[2]] = sizes;
    }
    if (wanted_tags_.empty() && listed_.empty())
      throw InputError(
          "--provider aws needs --nodes, or "
          "--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,"
          "k8s.io/cluster-autoscaler/CLUSTER");
  }

  Inventory describe() override {
    Inventory inventory;
    std::set<std::string> seen;
    for (const FormFields& selection : selections()) {
      aws_.list(kAutoScaling, "DescribeAutoScalingGroups", selection, "//AutoScalingGroups/member",
                [&](pugi::xml_node source) {
                  AwsTags tags;
                  for (const pugi::xml_node tag : source.child("Tags"))
                    tags[tag.child_value("Key")] = tag.child_value("Value");
                  const std::string name = source.child_value("AutoScalingGroupName");
                  if ((listed_.contains(name) || is_discovered(tags)) && seen.insert(name).second)
                    add_group(source, tags, inventory);
                });
    }
    for (const auto& [name, sizes] : listed_) {
      if (!seen.contains(name)) inventory.warnings.push_back("there is no Auto Scaling group " + name);
    }
    try {
      find_vpcs(inventory.groups);
      inventory.subnets = list_subnets();
    } catch (const Refused& refusal) {
      inventory.warnings.push_back(
          fmt::format("subnets that run out of addresses are not noticed, since {}", refusal.what()));
    }
    return inventory;
  }

  std::vector<Json> describe_subnets() override {
    // The groups are needed only to tell the VPCs, which rarely change.
    return Clock::now() < vpcs_valid_until_ ? list_subnets() : describe().subnets;
  }

  void resize(const CloudGroup& group, int size,
              const std::vector<std::shared_ptr<const Node>>& /*wanted*/) override {
    aws_.write(kAutoScaling, "SetDesiredCapacity",
               {{"AutoScalingGroupName", group.name},
                {"DesiredCapacity", std::to_string(size)},
                {"HonorCooldown", "false"}});
  }

  void terminate(const CloudGroup& /*group*/, const Instance& instance) override {
    aws_.write(kAutoScaling, "TerminateInstanceInAutoScalingGroup",
               {{"InstanceId", instance.id}, {"ShouldDecrementDesiredCapacity", "true"}});
  }

  std::string launch_failure(const CloudGroup& group, std::int64_t since) override {
    std::string failure;
    const auto read = [&](pugi::xml_node activity) {
      absl::Time start;
      if (failure.empty() &&
          absl::ParseTime(absl::RFC3339_full, activity.child_value("StartTime"), &start, nullptr) &&
          absl::ToUnixSeconds(start) >= since)
        failure = activity.child("StatusMessage").text().as_string("a launch failed");
    };
    try {
      // AWS keeps six weeks of activities and lists the latest first, so only the first page is read.
      aws_.list(kAutoScaling, "DescribeScalingActivities",
                {{"AutoScalingGroupName", group.name}, {"MaxRecords", "100"}},
                "//Activities/member[(StatusCode = 'Failed' or StatusCode = 'Cancelled') and "
                "not(starts-with(Description, 'Terminat'))]",
                read, 1);
    } catch (const kube::RemoteError&) {  // A failed launch is then noticed when the provision time runs out.
      return "";
    }
    return failure;
  }

 private:
  // The parameters of the DescribeAutoScalingGroups calls that together cover the listed and the discovered
  // groups.
  [[nodiscard]] std::vector<FormFields> selections() const {
    constexpr std::size_t kNamesPerCall = 100;
    const FormFields whole_pages = {{"MaxRecords", "100"}};
    std::vector<FormFields> selections;
    std::size_t names = 0;
    for (const auto& [name, sizes] : listed_) {
      if (names % kNamesPerCall == 0) selections.push_back(whole_pages);
      selections.back().emplace_back(
          fmt::format("AutoScalingGroupNames.member.{}", names++ % kNamesPerCall + 1), name);
    }
    if (!wanted_tags_.empty()) {
      FormFields& fields = selections.emplace_back(whole_pages);
      int number = 0;
      for (const auto& [key, value] : wanted_tags_) {
        fields.emplace_back(fmt::format("Filters.member.{}.Name", ++number),
                            value.empty() ? "tag-key" : "tag:" + key);
        fields.emplace_back(fmt::format("Filters.member.{}.Values.member.1", number),
                            value.empty() ? key : value);
      }
    }
    return selections;
  }

  // Whether the group has every tag of the discovery flags. AWS has already filtered by them, but they are
  // checked again because scaling another cluster's group would be a disaster.
  [[nodiscard]] bool is_discovered(const AwsTags& tags) const {
    return !wanted_tags_.empty() && absl::c_all_of(wanted_tags_, [&](const auto& tag) {
      return tags.contains(tag.first) && (tag.second.empty() || tags.at(tag.first) == tag.second);
    });
  }

  // Whether a discovery tag names a cluster. Tags such as .../enabled are shared by all clusters of an
  // account.
  [[nodiscard]] bool names_cluster() const {
    return absl::c_any_of(wanted_tags_, [](const auto& tag) {
      const std::string& key = tag.first;
      return key.starts_with("kubernetes.io/cluster/") ||
             (key.ends_with("cluster-name") && !tag.second.empty()) ||
             (key.starts_with("k8s.io/cluster-autoscaler/") && absl::c_count(key, '/') == 2 &&
              !key.ends_with("/enabled"));
    });
  }

  void add_group(pugi::xml_node source, const AwsTags& tags, Inventory& inventory) {
    CloudGroup group{source.child_value("AutoScalingGroupName"), source.child("MinSize").text().as_int(),
                     source.child("MaxSize").text().as_int(),
                     source.child("DesiredCapacity").text().as_int()};
    if (counts_in_weights(source))
      return inventory.warnings.push_back(
          group.name + " counts its size in weights rather than instances, so it is left alone");
    if (const auto sizes = listed_.find(group.name); sizes != listed_.end()) {
      group.max_size = std::clamp(sizes->second.max_size, group.min_size, group.max_size);
      group.min_size = std::clamp(sizes->second.min_size, group.min_size, group.max_size);
    }
    group.is_claimed = listed_.contains(group.name) || names_cluster();
    read_instances(source, group);
    for (const pugi::xml_node zone : source.child("AvailabilityZones"))
      group.spec["zones"].push_back(zone.child_value());
    for (const absl::string_view subnet :
         absl::StrSplit(source.child_value("VPCZoneIdentifier"), absl::ByAnyChar(", "), absl::SkipEmpty()))
      group.spec["subnets"].push_back(std::string(subnet));
    templates_.describe(source, tags, group, inventory.warnings);
    inventory.groups.push_back(std::move(group));
  }

  void list_subnets_by(const char* filter, const std::string& value,
                       const std::function<void(pugi::xml_node)>& visit) {
    aws_.list(kEc2, "DescribeSubnets",
              {{"Filter.1.Name", filter}, {"Filter.1.Value.1", value}, {"MaxResults", "1000"}},
              "//subnetSet/item", visit);
  }

  void find_vpcs(const std::vector<CloudGroup>& groups) {
    vpcs_.clear();
    for (const CloudGroup& group : groups) {
      if (!group.spec.contains("subnets")) continue;
      const std::string first = group.spec["subnets"][0];
      if (!vpc_of_.contains(first))
        list_subnets_by("subnet-id", first,
                        [&](pugi::xml_node subnet) { vpc_of_[first] = subnet.child_value("vpcId"); });
      if (vpc_of_.contains(first)) vpcs_.insert(vpc_of_[first]);
    }
    if (!vpcs_.empty()) vpcs_valid_until_ = Clock::now() + std::chrono::minutes(10);
  }

  // Returns every IPv4 subnet of the groups' VPCs, since pods and other nodes may take addresses from subnets
  // that no group names.
  std::vector<Json> list_subnets() {
    std::vector<Json> subnets;
    for (const std::string& vpc : vpcs_) {
      list_subnets_by("vpc-id", vpc, [&](pugi::xml_node subnet) {
        if (subnet.child("cidrBlock").text().empty()) return;
        vpc_of_[subnet.child_value("subnetId")] = vpc;
        Json metadata = {{"name", subnet.child_value("subnetId")}};
        if (const pugi::xml_node use =
                subnet.select_node("tagSet/item[key = 'kubernetes.io/role/cni']").node())
          metadata["labels"]["kubernetes.io/role/cni"] = use.child_value("value");
        subnets.push_back(
            {{"apiVersion", "kubestow.dev/v1"},
             {"kind", "Subnet"},
             {"metadata", metadata},
             {"spec",
              {{"zone", subnet.child_value("availabilityZone")},
               {"cidr", subnet.child_value("cidrBlock")},
               {"vpc", vpc}}},
             {"status", {{"availableAddresses", subnet.child("availableIpAddressCount").text().as_int()}}}});
      });
    }
    absl::c_sort(subnets,
                 [](const Json& a, const Json& b) { return a["metadata"]["name"] < b["metadata"]["name"]; });
    return subnets;
  }

  AwsClient aws_;
  AwsNodeTemplates templates_;
  // The keys and values of all the discovery flags together, as Cluster Autoscaler joins them. An empty value
  // stands for any.
  std::set<std::pair<std::string, std::string>> wanted_tags_;
  std::map<std::string, ListedGroup> listed_;
  std::map<std::string, std::string> vpc_of_;  // a cache of VPC ids, by subnet id
  std::set<std::string> vpcs_;
  Clock::time_point vpcs_valid_until_;
};

}  // namespace

std::unique_ptr<Provider> make_aws_provider(const ProviderContext& context) {
  if (!context.settings.management_kubeconfig.empty())
    throw InputError("--cloud-config is not supported for AWS; AWS_ENDPOINT_URL overrides the endpoints");
  return std::make_unique<AwsProvider>(context);
}

}  // namespace kubestow::cloud
