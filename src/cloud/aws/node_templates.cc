#include "cloud/aws/node_templates.h"

#include <absl/algorithm/container.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <set>

#include "cloud/aws/instance_requirements.h"
#include "machines/node_sizes.h"

namespace kubestow::cloud {
namespace {

int number_at(pugi::xml_node node, const char* path) {
  return node.first_element_by_path(path).text().as_int();
}

// Describes the group's node by the least of each resource among `types`, since AWS may pick any of them.
// `types` must not be empty.
void plan_on_least_of(const std::vector<machines::InstanceType>& types, bool is_managed, CloudGroup& group) {
  const machines::InstanceType& tightest =
      *absl::c_min_element(types, [](const machines::InstanceType& a, const machines::InstanceType& b) {
        return std::tuple(a.default_max_pods(), a.vcpus, a.memory_mib) <
               std::tuple(b.default_max_pods(), b.vcpus, b.memory_mib);
      });
  group.spec["instanceType"] = tightest.name;
  group.mixes_types = group.mixes_types || types.size() > 1;
  if (const machines::InstanceType* known = machines::find_ec2_type(tightest.name);
      known == nullptr || known->vcpus == 0) {
    group.estimated_allocatable = resources_object(machines::eks_node_size(tightest).allocatable);
    if (is_managed)
      group.estimated_allocatable["pods"] = std::to_string(
          std::min(tightest.default_max_pods(), machines::recommended_max_pods(tightest.vcpus)));
  }
  ResourceList lower;
  const ResourceList of_tightest = machines::eks_node_size(tightest).allocatable;
  for (const auto& [resource, amount] : of_tightest) {
    for (const machines::InstanceType& type : types) {
      const Quantity offered = machines::eks_node_size(type).allocatable.value_or(resource);
      if (offered < (lower.contains(resource) ? lower.value_or(resource) : amount))
        lower.set(resource, offered);
    }
  }
  if (!lower.empty()) group.spec["allocatable"] = resources_object(lower);
}

void apply_template_tags(const AwsTags& tags, CloudGroup& group, std::vector<std::string>& warnings) {
  for (const auto& [tag, value] : tags) {
    absl::string_view rest = tag;
    if (!absl::ConsumePrefix(&rest, "k8s.io/cluster-autoscaler/node-template/")) continue;
    const std::string kind(rest.substr(0, rest.find('/')));
    const std::string key(rest.substr(std::min(kind.size() + 1, rest.size())));
    if (kind == "label") {
      group.spec["labels"][key] = value;
    } else if (kind == "autoscaling-options") {
      group.options[key] = value;
    } else if (const std::optional<Quantity> amount = Quantity::parse(value);
               kind == "resources" && !key.empty() && amount && !(*amount < Quantity())) {
      group.estimated_allocatable[key] = value;
    } else if (const Json taint = taint_object(key, value); kind == "taint" && !taint.is_null()) {
      group.spec["taints"].push_back(taint);
    } else {
      warnings.push_back(fmt::format("{}: the tag {} is not understood", group.name, tag));
    }
  }
}

}  // namespace

Json AwsNodeTemplates::remembered(const std::string& key, const std::function<Json()>& ask) {
  Memo& memo = memory_[key];
  if (Clock::now() >= memo.due) {
    try {
      memo.answer = ask();
    } catch (const kube::RemoteError& error) {  // An earlier answer, if there is one, stays in use.
      memo.failure = error.what();
    }
    memo.due = Clock::now() + std::chrono::minutes(memo.answer.is_null() ? 1 : 5);
  }
  if (memo.answer.is_null()) throw Refused(memo.failure);
  return memo.answer;
}

Json AwsNodeTemplates::launch_template(pugi::xml_node reference) {
  const char* field =
      reference.child("LaunchTemplateId").text().empty() ? "LaunchTemplateName" : "LaunchTemplateId";
  const FormFields asked = {
      {field, reference.child_value(field)},
      {"LaunchTemplateVersion.1", reference.child("Version").text().as_string("$Default")}};
  return remembered("template " + asked[0].second + " " + asked[1].second, [&] {
    Json found = Json::object();
    aws_.list(kEc2, "DescribeLaunchTemplateVersions", asked, "//launchTemplateData",
              [&](pugi::xml_node data) {
                found = {{"type", data.child_value("instanceType")},
                         {"image", data.child_value("imageId")},
                         {"requirements", read_instance_requirements(data.child("instanceRequirements"))}};
              });
    return found;
  });
}

machines::InstanceType AwsNodeTemplates::type_named(const std::string& name) {
  if (const machines::InstanceType* known = machines::find_ec2_type(name);
      known != nullptr && known->vcpus > 0)
    return *known;
  const Json found = remembered("type " + name, [&] {
    Json sizes;
    aws_.list(kEc2, "DescribeInstanceTypes", {{"InstanceType.1", name}}, "//instanceTypeSet/item",
              [&](pugi::xml_node type) {
                sizes = {number_at(type, "vCpuInfo/defaultVCpus"), number_at(type, "memoryInfo/sizeInMiB"),
                         number_at(type, "networkInfo/maximumNetworkInterfaces"),
                         number_at(type, "networkInfo/ipv4AddressesPerInterface")};
              });
    if (sizes.is_null()) throw Refused("EC2 does not know the instance type " + name);
    return sizes;
  });
  return {.name = name,
          .vcpus = found[0],
          .memory_mib = found[1],
          .interfaces = found[2],
          .addresses_per_interface = found[3]};
}

std::vector<machines::InstanceType> AwsNodeTemplates::types_by_attributes(const Json& requirements,
                                                                          const std::string& image,
                                                                          pugi::xml_node source) {
  std::set<std::string> running;
  for (const pugi::xpath_node& type : source.select_nodes("Instances/member/InstanceType[text()]"))
    running.insert(type.node().child_value());
  std::vector<std::string> names(running.begin(), running.end());
  try {
    names = remembered("types " + image + manifest::json_text(requirements), [&] {
              return Json(types_that_meet(requirements, image, aws_));
            }).get<std::vector<std::string>>();
  } catch (const Refused&) {
    if (running.empty()) throw;
  }
  const auto keep_only = [&](const auto& is_wanted) {
    const bool has_any = absl::c_any_of(names, is_wanted);
    if (has_any) std::erase_if(names, std::not_fn(is_wanted));
    return has_any;
  };
  // Hundreds of types may match, and AWS launches few of them. Its choices so far foretell the next one best.
  const bool are_running = keep_only([&](const std::string& name) { return running.contains(name); });
  if (!are_running) {
    keep_only([](const std::string& name) { return machines::find_ec2_type(name) != nullptr; });
    // Some special types have very few pod slots, and they cost more than an everyday type of their size.
    keep_only(is_everyday_type);
  }
  std::vector<machines::InstanceType> types;
  types.reserve(names.size());
  for (const std::string& name : names) types.push_back(type_named(name));
  const bool uses_spot =
      !source.select_node(".//OnDemandPercentageAboveBaseCapacity[. < 100]").node().empty();
  if (!are_running) apply_price_protection(requirements, uses_spot, types);
  return types;
}

std::vector<machines::InstanceType> AwsNodeTemplates::types_of(pugi::xml_node source, CloudGroup& group) {
  std::vector<machines::InstanceType> types;
  const pugi::xml_node mixed = source.first_element_by_path("MixedInstancesPolicy/LaunchTemplate");
  for (const pugi::xml_node choice : mixed.child("Overrides")) {
    if (const pugi::xml_node needs = choice.child("InstanceRequirements")) {
      group.mixes_types = true;
      const pugi::xml_node own = choice.child("LaunchTemplateSpecification");
      std::string image = choice.child_value("ImageId");
      if (image.empty())
        image = launch_template(own.empty() ? mixed.child("LaunchTemplateSpecification") : own)
                    .value("image", "");
      absl::c_move(types_by_attributes(read_instance_requirements(needs), image, source),
                   std::back_inserter(types));
    } else if (!choice.child("InstanceType").text().empty()) {
      types.push_back(type_named(choice.child_value("InstanceType")));
    }
  }
  if (!types.empty() || group.mixes_types) return types;
  const std::string configuration = source.child_value("LaunchConfigurationName");
  const auto ask_configuration = [&] {
    Json found = Json::object();
    aws_.list(kAutoScaling, "DescribeLaunchConfigurations",
              {{"LaunchConfigurationNames.member.1", configuration}}, "//LaunchConfigurations/member",
              [&](pugi::xml_node each) { found["type"] = each.child_value("InstanceType"); });
    return found;
  };
  const Json launch = configuration.empty()
                          ? launch_template(mixed.empty() ? source.child("LaunchTemplate")
                                                          : mixed.child("LaunchTemplateSpecification"))
                          : remembered("configuration " + configuration, ask_configuration);
  if (!launch.value("type", "").empty()) return {type_named(launch["type"])};
  group.mixes_types = !launch.value("requirements", Json()).empty();
  return group.mixes_types ? types_by_attributes(launch["requirements"], launch["image"], source) : types;
}

// Adds the labels, taints and template tags of an EKS managed node group. EKS does not copy them to the Auto
// Scaling group, so they are read from the EKS API.
void AwsNodeTemplates::add_managed_group(const std::string& cluster, const std::string& name,
                                         CloudGroup& group) {
  group.spec["labels"]["eks.amazonaws.com/nodegroup"] = name;
  const std::string path =
      fmt::format("/clusters/{}/node-groups/{}", kube::url_escaped(cluster), kube::url_escaped(name));
  const Json managed =
      remembered(path, [&] { return aws_.get(kEks, path).value("nodegroup", Json::object()); });
  const auto field = [&](const char* key) { return managed.value(key, Json()); };
  if (field("labels").is_object()) group.spec["labels"].update(field("labels"));
  if (field("capacityType").is_string())
    group.spec["labels"]["eks.amazonaws.com/capacityType"] = field("capacityType");
  for (const Json& taint : field("taints")) {
    const std::string effect = taint.value("effect", "");
    group.spec["taints"].push_back({{"key", taint.value("key", "")},
                                    {"value", taint.value("value", Json())},
                                    {"effect", effect == "NO_EXECUTE"    ? "NoExecute"
                                               : effect == "NO_SCHEDULE" ? "NoSchedule"
                                                                         : "PreferNoSchedule"}});
  }
  std::vector<std::string> unused;
  if (field("tags").is_object()) apply_template_tags(field("tags").get<AwsTags>(), group, unused);
}

void AwsNodeTemplates::describe(pugi::xml_node source, const AwsTags& tags, CloudGroup& group,
                                std::vector<std::string>& warnings) {
  const auto with_warning = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const Refused& refusal) {
      warnings.push_back(
          fmt::format("{}: its next node is only known in part, since {}", group.name, refusal.what()));
    }
  };
  const bool is_managed = tags.contains("eks:cluster-name") && tags.contains("eks:nodegroup-name");
  with_warning([&] {
    if (const std::vector<machines::InstanceType> types = types_of(source, group); !types.empty())
      plan_on_least_of(types, is_managed, group);
  });
  if (is_managed)
    with_warning(
        [&] { add_managed_group(tags.at("eks:cluster-name"), tags.at("eks:nodegroup-name"), group); });
  apply_template_tags(tags, group, warnings);
}

}  // namespace kubestow::cloud
