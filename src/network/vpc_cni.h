#pragma once

#include <string>
#include <string_view>

#include "model/snapshot.h"

// The settings of the AWS VPC CNI.
namespace kubestow::network {

// The environment of the aws-node DaemonSet. The defaults are the CNI's own.
struct CniSettings {
  bool prefix_delegation = false;
  bool custom_networking = false;
  bool ipv6 = false;
  bool pod_interfaces = false;  // security groups for pods
  bool subnet_discovery = true;
  int warm_interfaces = 1;
  int warm_prefixes = 1;
  int warm_addresses = 0;
  int minimum_addresses = 0;
  int max_interfaces = 0;  // 0 allows as many as the instance type has
  std::string eni_config_label = "k8s.amazonaws.com/eniConfig";
  std::string eni_config_annotation = eni_config_label;
};

// The tag that offers a subnet for pod addresses, or closes it to them with the value 0.
inline constexpr std::string_view kPodSubnetTag = "kubernetes.io/role/cni";
inline bool is_tagged_for_pods(const Subnet& subnet) {
  return subnet.tags.value_or(kPodSubnetTag, "0") != "0";
}

// Whether this environment variable of aws-node affects how pods get IP addresses.
bool is_cni_setting(std::string_view name);
// Applies one such variable, and returns "". If the CNI would ignore the text, returns what it expects.
std::string_view apply_cni_setting(const std::string& name, const std::string& text, CniSettings& settings);

CniSettings cni_settings(const NetworkPlugin& aws_node);
// Returns the settings of aws-node if it runs on the node, and otherwise the defaults.
CniSettings cni_settings(const Snapshot& snapshot, const Node& node);
// Sets a variable of aws-node, and adds that plugin to the snapshot if it is missing.
void set_cni_setting(Snapshot& snapshot, const std::string& name, const std::string& text);

}  // namespace kubestow::network
