#include "workload/devices.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "model/requests.h"

namespace kubestow::workload {
namespace {

// Returns `true`, or the first result that is something else.
DeviceSelector::Result all_hold(const DeviceSelectors& selectors, const Device& device, const char* kind,
                                const std::string& name) {
  for (std::size_t index = 0; index < selectors.compiled.size(); ++index) {
    const DeviceSelector::Result result = selectors.compiled[index]->evaluate(device);
    if (const std::string* error = std::get_if<std::string>(&result))
      return fmt::format("{} {}: selector #{}: CEL runtime error: {}", kind, name, index, *error);
    if (!std::get<bool>(result)) return false;
  }
  return true;
}

using SelectedDevices = std::vector<const Device*>;

// Returns the devices that the choice may take, and marks the spec if one of them is more than a count.
SelectedDevices survey(const DeviceChoice& choice, DeviceClaimSpec& spec, const Snapshot& snapshot) {
  SelectedDevices selected;
  const auto device_class = snapshot.devices.classes.find(choice.device_class);
  if (device_class == snapshot.devices.classes.end()) return selected;
  spec.is_unmodelled = spec.is_unmodelled || !device_class->second.selectors.is_supported;
  for (const DeviceSlicePtr& slice : snapshot.devices.slices) {
    for (const Device& device : slice->devices) {
      const DeviceSelector::Result result = selects(choice, device, snapshot);
      if (result == DeviceSelector::Result(false)) continue;
      selected.push_back(&device);
      spec.choice_matters =
          spec.choice_matters || slice->node_name.empty() || std::holds_alternative<std::string>(result);
      spec.is_unmodelled = spec.is_unmodelled || (snapshot.version.has(Feature::device_taints_and_sharing) &&
                                                  (device.needs_later_version || device.is_shareable));
    }
  }
  return selected;
}

// Only a pod that has yet to be placed reads its claim's spec, or its template's.
std::vector<DeviceClaimSpec*> specs_to_settle(Devices& devices) {
  std::vector<DeviceClaimSpec*> specs;
  for (auto& [name, spec] : devices.templates) specs.push_back(&spec);
  for (auto& [name, claim] : devices.claims) {
    if (!claim.allocation) specs.push_back(&claim.spec);
  }
  return specs;
}

}  // namespace

DeviceSelector::Result selects(const DeviceChoice& choice, const Device& device, const Snapshot& snapshot,
                               const std::string& claim) {
  const bool knows_later_fields = snapshot.version.has(Feature::device_taints_and_sharing);
  if (device.needs_later_version && !knows_later_fields) return false;
  DeviceSelector::Result result = all_hold(snapshot.devices.classes.at(choice.device_class).selectors, device,
                                           "class", choice.device_class);
  if (result == DeviceSelector::Result(true)) result = all_hold(choice.selectors, device, "claim", claim);
  const bool is_repelled = knows_later_fields && absl::c_any_of(device.taints, [&](const Taint& taint) {
                             return repels(taint, choice.tolerations);
                           });
  if (result == DeviceSelector::Result(true) && is_repelled) return false;
  return result;
}

// Devices are mere counts to a request if every other request selects the same ones or none of them, and
// takes a fixed number of them without a constraint.
void settle_devices(Snapshot& snapshot) {
  struct Selection {
    bool is_plain = true;
    std::vector<DeviceClaimSpec*> specs;
  };
  std::map<SelectedDevices, Selection> selections;
  for (DeviceClaimSpec* spec : specs_to_settle(snapshot.devices)) {
    for (const DeviceRequest& request : spec->requests) {
      for (const DeviceChoice& choice : request.choices) {
        Selection& selection = selections[survey(choice, *spec, snapshot)];
        selection.specs.push_back(spec);
        if (!choice.count && &choice != request.choices.data() &&
            !snapshot.version.has(Feature::later_subrequest_takes_all))
          spec->is_unmodelled = true;
        selection.is_plain = selection.is_plain && spec->constraints.empty() && request.choices.size() == 1 &&
                             choice.count && !choice.admin_access;
      }
    }
  }
  absl::flat_hash_map<const Device*, int> selections_with;
  for (const auto& [devices, selection] : selections) {
    for (const Device* device : devices) ++selections_with[device];
  }
  for (const auto& [devices, selection] : selections) {
    const bool overlaps =
        absl::c_any_of(devices, [&](const Device* device) { return selections_with[device] > 1; });
    for (DeviceClaimSpec* spec : selection.specs)
      spec->choice_matters = spec->choice_matters || overlaps || !selection.is_plain;
  }
}

bool has_unmodelled_devices(const Pod& pod, const Snapshot& snapshot) {
  const Devices& devices = snapshot.devices;
  if (!devices.classes.empty() && snapshot.version.has(Feature::device_taints_and_sharing)) {
    for (const auto& entry : container_requests(*pod.spec)) {
      const auto serves_it = [&](const auto& each) { return each.second.extended_resource == entry.first; };
      if (entry.first.starts_with("deviceclass.resource.kubernetes.io/") ||
          absl::c_any_of(devices.classes, serves_it))
        return true;
    }
  }
  return absl::c_any_of(pod.spec->device_claims, [&](const DeviceClaimUse& use) {
    const DeviceClaimSpec* spec = snapshot.device_spec_of(pod, use);
    // The live scheduler sees every object, so a claim that it lacks is one to wait for.
    if (devices.keeps_allocations) return spec != nullptr && spec->is_unmodelled;
    return spec == nullptr || spec->is_unmodelled || devices.classes.empty() || devices.slices.empty();
  });
}

bool depends_on_choice_of_devices(const Pod& pod, const Snapshot& snapshot) {
  return absl::c_any_of(pod.spec->device_claims, [&](const DeviceClaimUse& use) {
    const auto found = snapshot.devices.templates.find(pod.ns + "/" + use.claim_template);
    return found == snapshot.devices.templates.end() || found->second.choice_matters;
  });
}

}  // namespace kubestow::workload
