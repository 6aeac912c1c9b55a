#pragma once

#include <absl/container/flat_hash_map.h>

#include "capacity/node_template.h"

namespace kubestow::capacity {

// Holds a Catalog while it is being built, and completes the offerings of NodeGroups and NodePools alike.
class OfferingMaker {
 public:
  OfferingMaker(const Snapshot& snapshot, Warnings& warnings);

  // Adds an offering that has its group, its hostname keys and a complete prototype. It also gets the static
  // pods and undescribed daemons of the first of `examples`. The result is valid until the next call.
  Offering& add(Offering offering, machines::Price price, const Members& examples);

  [[nodiscard]] Catalog& catalog() { return catalog_; }
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const ZoneLabels& zones() const { return zones_; }
  [[nodiscard]] Warnings& warnings() { return warnings_; }

 private:
  const Snapshot& snapshot_;
  Warnings& warnings_;
  ZoneLabels zones_;
  // By node name, the static pods and the daemon pods whose DaemonSet is not in the input.
  absl::flat_hash_map<std::string, std::vector<const Pod*>> unlisted_daemon_pods_;
  Catalog catalog_;
};

}  // namespace kubestow::capacity
