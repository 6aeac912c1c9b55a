#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <string>
#include <vector>

#include "model/node.h"
#include "schedule/node_set.h"

namespace kubestow::schedule {

enum class Grouping : std::uint8_t {
  by_value,           // a node without the label is in no domain
  missing_as_empty,   // a node without the label is in the domain ""
  each_node_its_own,  // how the spread score treats hostnames
};

// The domains that one node label forms. Removed nodes stay listed; callers mask them out.
class Topology {
 public:
  using Domain = std::uint32_t;
  static constexpr Domain kNoDomain = ~Domain{0};

  Topology(std::string key, Grouping grouping) : key_(std::move(key)), grouping_(grouping) {}

  void push(const Node& node);
  void pop();

  [[nodiscard]] Domain domain_of(NodeId node) const { return domain_of_[node]; }
  [[nodiscard]] std::size_t domain_count() const { return domains_.size(); }
  [[nodiscard]] bool shares_domain(NodeId node) const {
    return domain_of_[node] != kNoDomain && domains_[domain_of_[node]].list.size() > 1;
  }
  [[nodiscard]] const NodeSet& labelled() const { return labelled_; }
  void insert_members(Domain domain, NodeSet& nodes) const;
  void erase_members(Domain domain, NodeSet& nodes) const;
  // How many domains have a node among `nodes`, which must all be in some domain.
  [[nodiscard]] int domains_among(const NodeSet& nodes) const;

 private:
  struct Members {
    absl::InlinedVector<NodeId, 2> list;
    NodeSet set;  // kept only for large domains, or memory would grow as hosts squared

    [[nodiscard]] bool large() const { return list.size() >= 16; }
  };

  std::string key_;
  Grouping grouping_;
  absl::flat_hash_map<std::string, Domain> by_value_;
  std::vector<Members> domains_;
  IdVector<NodeId, Domain> domain_of_;
  NodeSet labelled_;
  int shared_domains_ = 0;  // those with more than one node
};

}  // namespace kubestow::schedule
