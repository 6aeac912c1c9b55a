#include "simulate/admission_ledger.h"

#include <absl/algorithm/container.h>

#include "workload/webhooks.h"

namespace kubestow::simulate {

AdmissionLedger::AdmissionLedger(const StateLayout& layout)
    : layout_(layout), is_limited_(layout.participants.size()), by_participant_(layout.participants.size()) {
  const Snapshot& snapshot = layout.baseline.snapshot();
  for (const Quota& quota : snapshot.quotas) add_quota(quota);
  for (const SlotClass& slot_class : layout.slot_classes) {
    if (slot_class.revision == Revision::existing) continue;
    const Pod& pod = *layout.pods[slot_class.slots.first];
    if (pod.blocker) is_limited_[slot_class.participant] = true;
    for (const Webhook* webhook : workload::own_webhooks(pod, snapshot))
      add_own_webhook(*webhook, slot_class);
  }
}

void AdmissionLedger::add_quota(const Quota& quota) {
  Account account{&quota, workload::current_use(quota), {}};
  for (const Participant& participant : layout_.participants) {
    if (participant.spec.group->ns() != quota.ns) continue;
    for (const PodPtr& pod : participant.spec.group->pods) {
      if (workload::uses_quota(*pod))
        workload::add_charge(account.not_simulated, workload::charge_of(*pod, quota), -1);
    }
  }
  // A quota that admits any further pod even when every slot is filled can never refuse one, and is left out.
  workload::QuotaUse most = account.not_simulated;
  for (const SlotClass& slot_class : layout_.slot_classes) {
    const Pod& pod = *layout_.pods[slot_class.slots.first];
    if (pod.ns != quota.ns || (pod.blocker && slot_class.revision == Revision::existing)) continue;
    workload::add_charge(most,
                         account.charges.emplace_back(&slot_class, workload::charge_of(pod, quota)).second,
                         slot_class.slots.size());
  }
  const bool ample = absl::c_none_of(account.charges, [&](const auto& charge) {
    return workload::quota_blocker(*layout_.pods[charge.first->slots.first], quota, most);
  });
  if (ample) return;
  for (const auto& [slot_class, charge] : account.charges) {
    std::vector<std::size_t>& accounts = by_participant_[slot_class->participant];
    if (accounts.empty() || accounts.back() != accounts_.size()) accounts.push_back(accounts_.size());
    is_limited_[slot_class->participant] = true;
  }
  accounts_.push_back(std::move(account));
}

void AdmissionLedger::add_own_webhook(const Webhook& webhook, const SlotClass& covered) {
  // A run that starts without a ready pod is a first installation, in which the webhook may be registered
  // last.
  bool is_served = false;
  for (const auto& pod : layout_.baseline.snapshot().pods) {
    if (pod->node_name.empty() || !workload::serves(*pod, webhook)) continue;
    const ReplicaGroup* group = layout_.baseline.replica_group_of(*pod);
    if (group == nullptr || layout_.participant_of(*group) == nullptr) return;
    is_served = true;
  }
  if (!is_served || webhook.has_conditions) return;
  OwnWebhook& own = webhooks_.emplace_back(OwnWebhook{&covered, {}, workload::webhook_blocker(webhook)});
  for (const SlotClass& slot_class : layout_.slot_classes) {
    const Pod& pod = *layout_.pods[slot_class.slots.first];
    if (webhook.is_served_by(pod.ns, *pod.labels)) own.backends.push_back(slot_class.slots);
  }
  is_limited_[covered.participant] = true;
}

PodBlockerPtr AdmissionLedger::blocker(const State& state, std::uint32_t slot) const {
  const Pod& pod = *layout_.pods[slot];
  if (pod.blocker) return pod.blocker;
  const auto has_ready_pod = [&](const SlotRange& slots) {
    return slots.count(state, [](const Slot& each) { return each.phase == Phase::ready; }) > 0;
  };
  for (const OwnWebhook& webhook : webhooks_) {
    if (webhook.covered == &layout_.slot_class(slot) && absl::c_none_of(webhook.backends, has_ready_pod))
      return webhook.blocker;
  }
  // A terminating pod counts until it has gone, or until its grace period is over if it never does.
  const auto is_charged = [](const Slot& each) { return each.present() && each.phase != Phase::lost; };
  for (const std::size_t index : by_participant_[layout_.slot_class(slot).participant]) {
    const Account& account = accounts_[index];
    workload::QuotaUse used = account.not_simulated;
    for (const auto& [slot_class, charge] : account.charges) {
      workload::add_charge(used, charge, slot_class->slots.count(state, is_charged));
      if (const int lost =
              slot_class->slots.count(state, [](const Slot& each) { return each.phase == Phase::lost; });
          lost > 0)
        workload::add_charge(
            used, workload::object_charge_of(*layout_.pods[slot_class->slots.first], *account.quota), lost);
    }
    if (PodBlockerPtr blocker = workload::quota_blocker(pod, *account.quota, used)) return blocker;
  }
  return nullptr;
}

}  // namespace kubestow::simulate
