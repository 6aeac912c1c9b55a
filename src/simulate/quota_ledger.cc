#include "simulate/quota_ledger.h"

#include <absl/algorithm/container.h>

namespace kubestow::simulate {

QuotaLedger::QuotaLedger(const Cast& cast) : cast_(cast), by_part_(cast.parts.size()) {
  for (const Quota& quota : cast.world.snapshot().quotas) {
    Account account{&quota, workload::current_use(quota), {}};
    for (const Part& part : cast.parts) {
      if (part.player.team->ns() != quota.ns) continue;
      for (const PodPtr& pod : part.player.team->pods) {
        if (!pod->invented && pod->active())
          workload::add_charge(account.outside_the_cast, workload::charge_of(*pod, quota), -1);
      }
    }
    workload::QuotaUse most = account.outside_the_cast;
    for (const Role& role : cast.roles) {
      const Pod& pod = *cast.pods[role.slots.first];
      if (pod.ns != quota.ns) continue;
      workload::add_charge(most, account.charges.emplace_back(&role, workload::charge_of(pod, quota)).second,
                           role.slots.size());
    }
    const bool ample = absl::c_all_of(account.charges, [&](const auto& charge) {
      return workload::quota_refusal(*cast.pods[charge.first->slots.first], quota, most).empty();
    });
    if (ample) continue;
    for (const auto& [role, charge] : account.charges) {
      std::vector<std::size_t>& accounts = by_part_[role->part];
      if (accounts.empty() || accounts.back() != accounts_.size()) accounts.push_back(accounts_.size());
    }
    accounts_.push_back(std::move(account));
  }
}

std::string QuotaLedger::refusal(const State& state, std::uint32_t slot) const {
  // A terminating pod counts until it has gone, or until its grace period is over if it never does.
  const auto is_charged = [](const Slot& each) { return each.present() && each.phase != Phase::lost; };
  for (const std::size_t index : by_part_[cast_.role(slot).part]) {
    const Account& account = accounts_[index];
    workload::QuotaUse used = account.outside_the_cast;
    for (const auto& [role, charge] : account.charges)
      workload::add_charge(used, charge, role->slots.count(state, is_charged));
    if (std::string reason = workload::quota_refusal(*cast_.pods[slot], *account.quota, used);
        !reason.empty())
      return reason;
  }
  return "";
}

}  // namespace kubestow::simulate
