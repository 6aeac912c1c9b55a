#pragma once

#include <string>
#include <vector>

#include "simulate/state_layout.h"
#include "workload/quotas.h"

namespace kubestow::simulate {

// The API server's admission of the simulated pods. A pod may be refused in every state, by a ResourceQuota
// in some, or by a webhook that its own workload serves while none of those pods is ready. The ledger keeps
// only the quotas and webhooks that could refuse a simulated pod.
class AdmissionLedger {
 public:
  explicit AdmissionLedger(const StateLayout& layout);

  // Whether a pod of the participant at this index could be refused.
  [[nodiscard]] bool limits(std::size_t participant) const { return is_limited_[participant]; }
  // The API server's reason for refusing to create the slot's pod in this state; null if it would create it.
  [[nodiscard]] PodBlockerPtr blocker(const State& state, std::uint32_t slot) const;

 private:
  // One quota, with the usage of everything that is not simulated and the charge for one pod of each class.
  struct Account {
    const Quota* quota;
    workload::QuotaUse not_simulated;
    std::vector<std::pair<const SlotClass*, workload::QuotaUse>> charges;
  };

  // A webhook that only simulated pods serve, and that must admit the pods of one slot class.
  struct OwnWebhook {
    const SlotClass* covered;
    std::vector<SlotRange> backends;
    PodBlockerPtr blocker;
  };

  void add_quota(const Quota& quota);
  void add_own_webhook(const Webhook& webhook, const SlotClass& covered);

  const StateLayout& layout_;
  std::vector<bool> is_limited_;  // by participant
  std::vector<OwnWebhook> webhooks_;
  std::vector<Account> accounts_;
  std::vector<std::vector<std::size_t>> by_participant_;  // indexes into accounts_
};

}  // namespace kubestow::simulate
