#pragma once

#include <string>
#include <vector>

#include "simulate/state_layout.h"
#include "workload/quotas.h"

namespace kubestow::simulate {

// The quotas that could refuse one of a cast's pods.
class QuotaLedger {
 public:
  explicit QuotaLedger(const StateLayout& layout);

  [[nodiscard]] bool limits(std::size_t participant) const { return !by_participant_[participant].empty(); }
  // The API server's reason for not creating the slot's pod now; empty if it would.
  [[nodiscard]] std::string prefilter_reason(const State& state, std::uint32_t slot) const;

 private:
  struct Account {
    const Quota* quota;
    workload::QuotaUse not_simulated;
    std::vector<std::pair<const SlotClass*, workload::QuotaUse>> charges;
  };

  const StateLayout& layout_;
  std::vector<Account> accounts_;
  std::vector<std::vector<std::size_t>> by_participant_;
};

}  // namespace kubestow::simulate
