#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <string>
#include <vector>

#include "model/node.h"
#include "schedule/node_set.h"

namespace kubestow::schedule {

// How a Topology assigns nodes to domains.
enum class Grouping : std::uint8_t {
  by_value,           // A node without the label is in no domain.
  missing_as_empty,   // A node without the label is in the domain "".
  each_node_its_own,  // Each node is a domain, which is how the spread score treats hostnames.
};

// The topology domains that one node label forms, such as the zones. Removed nodes stay listed, so callers
// must mask them out.
class Topology {
 public:
  using Domain = std::uint32_t;
  static constexpr Domain kNoDomain = ~Domain{0};

  Topology(std::string key, Grouping grouping) : key_(std::move(key)), grouping_(grouping) {}

  // Adds the node that has the next id. pop() undoes the latest push.
  void push(const Node& node);
  void pop();

  [[nodiscard]] Domain domain_of(NodeId node) const { return domain_of_[node]; }
  [[nodiscard]] std::size_t domain_count() const { return domains_.size(); }
  // Whether the node's domain has another node too.
  [[nodiscard]] bool shares_domain(NodeId node) const {
    return domain_of_[node] != kNoDomain && domains_[domain_of_[node]].list.size() > 1;
  }
  // Returns the nodes that have the label, whatever the Grouping.
  [[nodiscard]] const NodeSet& labelled() const { return labelled_; }
  void insert_members(Domain domain, NodeSet& nodes) const;
  void erase_members(Domain domain, NodeSet& nodes) const;
  // Returns how many domains have a node among `nodes`. Each of those nodes must be in some domain.
  [[nodiscard]] int domains_among(const NodeSet& nodes) const;

 private:
  // The nodes of one domain.
  struct Members {
    absl::InlinedVector<NodeId, 2> list;
    // The bitset is kept only for large domains. One for every hostname would take memory quadratic in the
    // number of nodes.
    NodeSet set;

    [[nodiscard]] bool large() const { return list.size() >= 16; }
  };

  std::string key_;
  Grouping grouping_;
  absl::flat_hash_map<std::string, Domain> by_value_;
  std::vector<Members> domains_;
  IdVector<NodeId, Domain> domain_of_;
  NodeSet labelled_;
  int shared_domains_ = 0;  // the number of domains with more than one node
};

}  // namespace kubestow::schedule
