#pragma once

#include "model/snapshot.h"

namespace kubestow::workload {

// Whether a choice of a request may take the device, by its class's selectors, its own and the device's
// taints. If a selector fails, the result is kube-scheduler's words for that. `claim` names the claim in
// those words.
DeviceSelector::Result selects(const DeviceChoice& choice, const Device& device, const Snapshot& snapshot,
                               const std::string& claim = "");

// Works out `is_unmodelled` and `choice_matters` for each claim and template, from the classes and the
// devices.
void settle_devices(Snapshot& snapshot);

// Whether some need of the pod for devices is not modelled: its claim, or all devices, are missing from the
// input, or they use an expression or a feature that is not supported.
bool has_unmodelled_devices(const Pod& pod, const Snapshot& snapshot);

// Whether it can matter for this pod which devices it and others get, and not only how many are free on a
// node.
bool depends_on_choice_of_devices(const Pod& pod, const Snapshot& snapshot);

}  // namespace kubestow::workload
