#include "schedule/filters/plugin.h"

namespace kubestow::schedule {
namespace {

bool clash(const HostPort& a, const HostPort& b) {
  return a.port == b.port && a.protocol == b.protocol && (a.ip.empty() || b.ip.empty() || a.ip == b.ip);
}

// A filter that rejects the nodes on which a pod already holds one of the wanted host ports.
class PortFilter final : public NodeLocalFilter {
 public:
  PortFilter(const Cluster& cluster, const std::vector<HostPort>& wanted)
      : NodeLocalFilter(cluster), wanted_(wanted) {}

  Reasons check(NodeId node) override {
    for (const PodId holder : holders_on(node)) {
      const std::vector<HostPort>& held = cluster().shape(holder).ports;
      if (std::find_first_of(held.begin(), held.end(), wanted_.begin(), wanted_.end(), clash) != held.end()) {
        return {{ReasonCode::ports}};
      }
    }
    return {};
  }

 private:
  const std::vector<HostPort>& wanted_;
};

// kube-scheduler's NodePorts plugin.
class PortPlugin final : public FilterPlugin {
 public:
  void add_filters(const IncomingPod& incoming, Filters& filters) const override {
    const std::vector<HostPort>& ports = incoming.cluster.shape(incoming.id).ports;
    if (!ports.empty()) filters.push_back(std::make_unique<PortFilter>(incoming.cluster, ports));
  }

  [[nodiscard]] Reads reads(const Cluster& cluster, PodId pod) const override {
    return cluster.shape(pod).ports.empty() ? Reads::node : Reads::conflicting_pods;
  }

  // The ports are not compared. That is safe, as it can only overstate the conflict.
  [[nodiscard]] Conflict conflict(const Cluster& cluster, PodId /*pod*/, PodId other) const override {
    return cluster.shape(other).ports.empty() ? Conflict::none : Conflict::same_node;
  }

  // All passing nodes are equivalent. A clash involves just two pods, so the pods that are already on a
  // passing node cannot contribute to a later clash with this pod.
  [[nodiscard]] std::optional<std::uint64_t> node_key(const Cluster& /*cluster*/, PodId /*pod*/,
                                                      NodeId /*node*/) const override {
    return 0;
  }

  void add_one_per_node_keys(const Cluster& cluster, PodId pod, OnePerNodeKeys& keys) const override {
    if (!cluster.shape(pod).ports.empty()) keys.emplace_back();
  }

  [[nodiscard]] bool is_decided_by_arithmetic(const Cluster& /*cluster*/, PodId /*pod*/) const override {
    return true;
  }

  [[nodiscard]] bool is_final(ReasonCode /*code*/) const override { return true; }
};

}  // namespace

std::unique_ptr<FilterPlugin> make_port_plugin() { return std::make_unique<PortPlugin>(); }

}  // namespace kubestow::schedule
