#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/labels.h"
#include "model/quantity.h"
#include "model/source.h"
#include "model/taint.h"

// The objects of dynamic resource allocation, from the API group resource.k8s.io.
namespace kubestow::inline model {

// An attribute of the type `version`, which is a semantic version.
struct VersionText {
  std::string text;

  bool operator==(const VersionText&) const = default;
};
using DeviceAttribute = std::variant<std::int64_t, bool, std::string, VersionText>;

// One device of a ResourceSlice. The keys of its maps are whole, as in "gpu.example.com/memory".
struct Device {
  std::string name;
  std::string driver;
  SortedMap<DeviceAttribute> attributes;
  SortedMap<Quantity> capacity;
  std::vector<Taint> taints;
  // Whether it is a partition, waits for binding conditions, or selects its own nodes. Kubernetes 1.34
  // and 1.35 never allocate such a device.
  bool needs_later_version = false;
  bool is_shareable = false;  // `allowMultipleAllocations`
};

// A ResourceSlice.
struct DeviceSlice {
  std::string name;
  std::string driver;
  std::string pool;
  std::int64_t generation = 0;
  std::int64_t slices_in_pool = 1;
  std::string node_name;              // empty unless the devices are in one node
  std::optional<NodeSelector> nodes;  // if this is unset too, every node reaches them
  std::vector<Device> devices;
};
using DeviceSlicePtr = std::shared_ptr<const DeviceSlice>;

// A compiled CEL expression about one device.
class DeviceSelector {
 public:
  // Whether the device is selected or, if the expression fails for it, the error.
  using Result = std::variant<bool, std::string>;

  virtual ~DeviceSelector() = default;
  [[nodiscard]] virtual Result evaluate(const Device& device) const = 0;
};

// The selectors of a DeviceClass or a request, which must all hold.
struct DeviceSelectors {
  std::vector<std::shared_ptr<const DeviceSelector>> compiled;
  bool is_supported = true;  // false if an expression is outside the set that can be evaluated
};

// A DeviceClass.
struct DeviceClass {
  DeviceSelectors selectors;
  std::string extended_resource;  // `extendedResourceName`
};

// A request's `exactly`, or one of its `firstAvailable`.
struct DeviceChoice {
  std::string name;  // "request" or "request/subrequest"
  std::string device_class;
  DeviceSelectors selectors;
  std::optional<int> count;  // empty for the mode All
  bool admin_access = false;
  std::vector<Toleration> tolerations;
};

// One request of a claim. The first of its choices that lets the whole pod fit is taken.
struct DeviceRequest {
  std::string name;
  std::vector<DeviceChoice> choices;
  bool has_subrequests = false;
};

// A `matchAttribute`: the devices of these requests must agree on the attribute.
struct DeviceConstraint {
  std::vector<std::string> requests;  // empty for all
  std::string attribute;
};

// The `spec.devices` of a ResourceClaim or a ResourceClaimTemplate.
struct DeviceClaimSpec {
  std::vector<DeviceRequest> requests;
  std::vector<DeviceConstraint> constraints;
  // Whether the answer may be wrong, because of an expression or a feature that is not modelled. Reading sets
  // this, and workload::settle_devices() adds what depends on other objects.
  bool is_unmodelled = false;
  // Whether it can matter which of the selected devices the claim gets, and not only how many there are.
  // workload::settle_devices() sets it.
  bool choice_matters = false;
  Source source;
};

// One device in a claim's allocation.
struct AllocatedDevice {
  std::string request;  // the name of a DeviceChoice
  std::string driver;
  std::string pool;
  std::string name;
  bool admin_access = false;
};

// A claim's `status.allocation`.
struct DeviceAllocation {
  std::vector<AllocatedDevice> devices;
  std::optional<NodeSelector> nodes;  // those that reach the devices; unset for all
};

// A ResourceClaim.
struct DeviceClaim {
  DeviceClaimSpec spec;
  std::optional<DeviceAllocation> allocation;
  std::vector<std::string>
      reserved_for;  // the names of pods; an empty name stands for another kind of consumer
  bool deleting = false;
};

// One entry of a pod's `resourceClaims`, which names a claim or a template.
struct DeviceClaimUse {
  std::string name;
  std::string claim;
  std::string claim_template;

  bool operator==(const DeviceClaimUse&) const = default;
};

// All the objects of a snapshot that concern devices. Claims and templates are keyed by namespace/name.
struct Devices {
  std::map<std::string, DeviceClass> classes;
  std::map<std::string, DeviceClaim> claims;
  std::map<std::string, DeviceClaimSpec> templates;
  // The newest generation of each pool, sorted by driver, pool and name. Each Node also lists its own.
  std::vector<DeviceSlicePtr> slices;
  // Whether a claim stays allocated when its pods go. The live scheduler waits for the API server to say so.
  bool keeps_allocations = false;
};

}  // namespace kubestow::inline model
