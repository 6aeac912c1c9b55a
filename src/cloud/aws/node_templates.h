#pragma once

#include "cloud/aws/aws_client.h"
#include "network/instance_types.h"

namespace kubestow::cloud {

using AwsTags = std::map<std::string, std::string>;

// Works out what an Auto Scaling group's next node will be like. What it asks AWS, it remembers for some
// minutes.
class AwsNodeTemplates {
 public:
  explicit AwsNodeTemplates(AwsClient& aws) : aws_(aws) {}

  // Fills in the group's type, size, labels, taints and options. `source` is its XML.
  void describe(pugi::xml_node source, const AwsTags& tags, CloudGroup& group,
                std::vector<std::string>& warnings);

 private:
  struct Memo {
    Json answer;
    std::string failure;
    Clock::time_point due;
  };

  Json remembered(const std::string& key, const std::function<Json()>& ask);
  Json launch_template(pugi::xml_node reference);
  std::vector<network::InstanceType> types_of(pugi::xml_node source);
  network::InstanceType type_named(const std::string& name);
  void add_managed_group(const std::string& cluster, const std::string& name, CloudGroup& group);

  AwsClient& aws_;
  std::map<std::string, Memo> memory_;
};

}  // namespace kubestow::cloud
