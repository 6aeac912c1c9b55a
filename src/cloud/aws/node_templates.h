#pragma once

#include "cloud/aws/aws_client.h"
#include "machines/instance_types.h"

namespace kubestow::cloud {

using AwsTags = std::map<std::string, std::string>;

// Works out what the next node of an Auto Scaling group will be like, from its launch template or
// configuration, its EKS managed node group and its tags. The answers of AWS are cached for five minutes.
class AwsNodeTemplates {
 public:
  explicit AwsNodeTemplates(AwsClient& aws) : aws_(aws) {}

  // Fills in the group's instance type, resources, labels, taints and options. `source` is the group's XML
  // from DescribeAutoScalingGroups. Whatever cannot be found out is left unset, with a warning.
  void describe(pugi::xml_node source, const AwsTags& tags, CloudGroup& group,
                std::vector<std::string>& warnings);

 private:
  // The cached result of one request.
  struct Memo {
    Json answer;  // the latest successful answer; null if there has been none
    std::string failure;
    Clock::time_point due;  // when to ask again
  };

  // Returns the cached answer for `key`, and calls `ask` first if that is due. Throws Refused if no call has
  // succeeded yet.
  Json remembered(const std::string& key, const std::function<Json()>& ask);
  Json launch_template(pugi::xml_node reference);
  // The instance types that the group may launch; empty if they are unknown. Sets `mixes_types` for a group
  // that chooses by attributes.
  std::vector<machines::InstanceType> types_of(pugi::xml_node source, CloudGroup& group);
  // The types that such a group is likely to launch.
  std::vector<machines::InstanceType> types_by_attributes(const Json& requirements, const std::string& image,
                                                          pugi::xml_node source);
  // Looks the type up in the built-in table, and otherwise asks EC2.
  machines::InstanceType type_named(const std::string& name);
  void add_managed_group(const std::string& cluster, const std::string& name, CloudGroup& group);

  AwsClient& aws_;
  std::map<std::string, Memo> memory_;
};

}  // namespace kubestow::cloud
