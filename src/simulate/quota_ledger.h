#pragma once

#include <string>
#include <vector>

#include "simulate/state_layout.h"
#include "workload/quotas.h"

namespace kubestow::simulate {

// ResourceQuota admission for the simulated pods. It keeps only the quotas that could refuse one of them, and
// works out their usage from a State.
class QuotaLedger {
 public:
  explicit QuotaLedger(const StateLayout& layout);

  // Whether such a quota is in the namespace of the participant at this index.
  [[nodiscard]] bool limits(std::size_t participant) const { return !by_participant_[participant].empty(); }
  // The API server's reason for refusing to create the slot's pod in this state; empty if it would create it.
  [[nodiscard]] std::string blocker(const State& state, std::uint32_t slot) const;

 private:
  // One quota, with the usage of everything that is not simulated and the charge for one pod of each class.
  struct Account {
    const Quota* quota;
    workload::QuotaUse not_simulated;
    std::vector<std::pair<const SlotClass*, workload::QuotaUse>> charges;
  };

  const StateLayout& layout_;
  std::vector<Account> accounts_;
  std::vector<std::vector<std::size_t>> by_participant_;  // indexes into accounts_
};

}  // namespace kubestow::simulate
