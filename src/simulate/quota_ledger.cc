#include "simulate/quota_ledger.h"

#include <absl/algorithm/container.h>

namespace kubestow::simulate {

QuotaLedger::QuotaLedger(const StateLayout& layout)
    : layout_(layout), by_participant_(layout.participants.size()) {
  for (const Quota& quota : layout.baseline.snapshot().quotas) {
    Account account{&quota, workload::current_use(quota), {}};
    for (const Participant& participant : layout.participants) {
      if (participant.spec.group->ns() != quota.ns) continue;
      for (const PodPtr& pod : participant.spec.group->pods) {
        if (!pod->synthetic && pod->active())
          workload::add_charge(account.not_simulated, workload::charge_of(*pod, quota), -1);
      }
    }
    // A quota that admits any further pod even when every slot is filled can never refuse one, and is left
    // out.
    workload::QuotaUse most = account.not_simulated;
    for (const SlotClass& slot_class : layout.slot_classes) {
      const Pod& pod = *layout.pods[slot_class.slots.first];
      if (pod.ns != quota.ns) continue;
      workload::add_charge(most,
                           account.charges.emplace_back(&slot_class, workload::charge_of(pod, quota)).second,
                           slot_class.slots.size());
    }
    const bool ample = absl::c_all_of(account.charges, [&](const auto& charge) {
      return workload::quota_blocker(*layout.pods[charge.first->slots.first], quota, most).empty();
    });
    if (ample) continue;
    for (const auto& [slot_class, charge] : account.charges) {
      std::vector<std::size_t>& accounts = by_participant_[slot_class->participant];
      if (accounts.empty() || accounts.back() != accounts_.size()) accounts.push_back(accounts_.size());
    }
    accounts_.push_back(std::move(account));
  }
}

std::string QuotaLedger::blocker(const State& state, std::uint32_t slot) const {
  // A terminating pod counts until it has gone, or until its grace period is over if it never does.
  const auto is_charged = [](const Slot& each) { return each.present() && each.phase != Phase::lost; };
  for (const std::size_t index : by_participant_[layout_.slot_class(slot).participant]) {
    const Account& account = accounts_[index];
    workload::QuotaUse used = account.not_simulated;
    for (const auto& [slot_class, charge] : account.charges)
      workload::add_charge(used, charge, slot_class->slots.count(state, is_charged));
    if (std::string reason = workload::quota_blocker(*layout_.pods[slot], *account.quota, used);
        !reason.empty())
      return reason;
  }
  return "";
}

}  // namespace kubestow::simulate
