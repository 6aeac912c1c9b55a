#include "schedule/filters/filter.h"

namespace kubestow::schedule {
namespace {

bool clash(const HostPort& a, const HostPort& b) {
  return a.port == b.port && a.protocol == b.protocol && (a.ip.empty() || b.ip.empty() || a.ip == b.ip);
}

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

}  // namespace

void add_port_filter(const IncomingPod& incoming, Filters& filters) {
  const std::vector<HostPort>& ports = incoming.cluster.shape(incoming.id).ports;
  if (!ports.empty()) filters.push_back(std::make_unique<PortFilter>(incoming.cluster, ports));
}

}  // namespace kubestow::schedule
