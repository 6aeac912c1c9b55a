#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "advise/spread.h"
#include "capacity/plan.h"
#include "workload/assumed_cluster.h"

// Small YAML builders, so that a test shows only what matters to it. Extra fields are flow-style YAML.
namespace kubestow::test {

struct NodeSpec {
  std::string cpu = "4";
  std::string pods = "110";
  std::string labels;
  std::string spec;
  std::string status;
};
std::string node(const std::string& name, const std::string& zone, const NodeSpec& details = {});
std::string group(const std::string& name, const std::string& zones, const std::string& cpu,
                  const std::string& spec = "");

// Its pods are labelled app: <name>.
std::string workload(const std::string& kind, const std::string& name, const std::string& fields,
                     const std::string& cpu, const std::string& pod_spec = "");
std::string deployment(const std::string& name, int replicas, const std::string& cpu,
                       const std::string& pod_spec = "");
std::string daemon_set(const std::string& name, const std::string& cpu, const std::string& pod_spec = "");
// The DaemonSet that shows the Amazon VPC CNI to be in use.
std::string vpc_cni();
std::string pod(const std::string& name, const std::string& cpu, const std::string& spec = "",
                const std::string& metadata = "", const std::string& status = "");
std::string object(const std::string& api_version, const std::string& kind, const std::string& metadata,
                   const std::string& fields);

inline constexpr const char* kZoneKey = "topology.kubernetes.io/zone";
inline constexpr const char* kHostKey = "kubernetes.io/hostname";
std::string spread(const std::string& app, const std::string& key, const std::string& fields = "");
std::string anti_affinity(const std::string& app, const std::string& key);

// Nodes a, b and c, each in the zone of its name.
std::string three_zones(const NodeSpec& details = {});
// Pods named <app>-0 and so on, on the nodes whose one-letter names are given.
std::string running(const std::string& app, const std::string& nodes, const std::string& cpu = "1",
                    const std::string& spec = "");
std::string budget(const std::string& app, const std::string& limit);
// A ValidatingWebhookConfiguration for all pods that fails closed, and its Service, which selects app:
// <name>.
std::string webhook(const std::string& name, const std::string& fields = "");
// A NodePool with an EC2NodeClass named default. `requirements` come from requirement().
std::string node_pool(const std::string& name, const std::string& requirements, const std::string& spec = "",
                      const std::string& node_spec = "");
std::string requirement(const std::string& key, const std::string& values, const std::string& op = "In",
                        const std::string& fields = "");
// With the first `from` replaced, which must be there.
std::string replaced(std::string text, const std::string& from, const std::string& to);

Snapshot load(const std::string& text, const workload::AssumedClusterOptions& assumed = {});
// The message of the InputError that reading or planning throws; empty if there is none.
std::string error_of(const std::string& text);
std::vector<std::string> pending_names(const Snapshot& snapshot);

using Counts = std::map<std::string, int>;

struct Planned {
  explicit Planned(const std::string& text, const capacity::PlanOptions& options = {});

  [[nodiscard]] Counts zones_of(const std::string& workload_name) const;
  [[nodiscard]] Counts new_nodes_by_group() const;
  [[nodiscard]] Counts new_nodes_by_zone() const;
  [[nodiscard]] Counts new_nodes_by_label(std::string_view key) const;
  // Those of the plan and of the input, a line for each.
  [[nodiscard]] std::string warnings() const;
  [[nodiscard]] std::string node_of(const std::string& pod_name) const;
  // Of the first stuck pod.
  [[nodiscard]] std::vector<std::string> blockers() const;
  [[nodiscard]] std::string details() const;
  [[nodiscard]] std::string message() const;

  Snapshot snapshot;
  std::unique_ptr<schedule::Cluster> cluster;
  capacity::Plan plan;
};

inline const capacity::PlanOptions kNoScale = {.add_nodes = false};

}  // namespace kubestow::test
