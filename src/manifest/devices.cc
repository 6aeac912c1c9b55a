#include "manifest/devices.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "manifest/cel/selector.h"

namespace kubestow::manifest {
namespace {

DeviceSelectors read_device_selectors(Value list, Warnings& warnings) {
  DeviceSelectors selectors;
  for (const Value item : list.items()) {
    const Value expression = item["cel"]["expression"];
    try {
      selectors.compiled.push_back(cel::compile_selector(expression.required_string()));
    } catch (const cel::UnsupportedExpression& error) {
      selectors.is_supported = false;
      warnings.add({}, expression.source().cite(fmt::format(
                           "this device selector cannot be evaluated: {}. Pods that need it are not modelled",
                           error.what())));
    }
  }
  return selectors;
}

// The effect None of a device's taint keeps nothing away, and has no counterpart on nodes.
std::vector<Taint> read_device_taints(Value list) {
  std::vector<Taint> taints;
  for (const Value taint : list.items()) {
    const std::string_view effect = taint["effect"].text();
    if (effect == "NoSchedule" || effect == "NoExecute")
      taints.push_back({taint["key"].string(), taint["value"].string(),
                        effect == "NoSchedule" ? TaintEffect::no_schedule : TaintEffect::no_execute});
  }
  return taints;
}

DeviceAttribute read_device_attribute(Value attribute) {
  if (attribute["int"]) return attribute["int"].big_integer().value_or(0);
  if (attribute["bool"]) return attribute["bool"].boolean();
  if (attribute["version"]) return VersionText{attribute["version"].string()};
  return attribute["string"].string();
}

Device read_device(Value item, const std::string& driver) {
  // In v1beta1, all but the name is under `basic`.
  const Value fields = item["basic"] ? item["basic"] : item;
  const auto whole_name = [&](std::string_view key) {
    return key.find('/') != std::string_view::npos ? std::string(key) : driver + "/" + std::string(key);
  };
  Device device{.name = item["name"].required_string(),
                .driver = driver,
                .taints = read_device_taints(fields["taints"]),
                .needs_later_version = fields["consumesCounters"] || fields["bindingConditions"] ||
                                       fields["nodeName"] || fields["nodeSelector"] || fields["allNodes"],
                .is_shareable = fields["allowMultipleAllocations"].boolean()};
  for (const Value attribute : fields["attributes"].fields())
    device.attributes.set(whole_name(attribute.key()), read_device_attribute(attribute));
  for (const Value capacity : fields["capacity"].fields())
    device.capacity.set(whole_name(capacity.key()), read_quantity(capacity["value"]));
  return device;
}

DeviceSlice read_device_slice(Value spec, const Metadata& metadata, Warnings& warnings) {
  DeviceSlice slice{.name = metadata.name,
                    .driver = spec["driver"].required_string(),
                    .pool = spec["pool"]["name"].required_string(),
                    .generation = spec["pool"]["generation"].big_integer().value_or(0),
                    .slices_in_pool = spec["pool"]["resourceSliceCount"].big_integer().value_or(1),
                    .node_name = spec["nodeName"].string(),
                    .nodes = read_node_selector(spec["nodeSelector"], warnings)};
  if (slice.node_name.empty() && !slice.nodes && !spec["allNodes"].boolean() &&
      !spec["perDeviceNodeSelection"].boolean())
    spec.fail("needs nodeName, nodeSelector or allNodes");
  slice.devices = spec["devices"].map_items([&](Value item) { return read_device(item, slice.driver); });
  return slice;
}

DeviceChoice read_device_choice(Value fields, std::string name, DeviceClaimSpec& spec, Warnings& warnings) {
  fields.warn_of_unknown_fields({"name", "deviceClassName", "selectors", "allocationMode", "count",
                                 "adminAccess", "tolerations", "capacity"},
                                warnings);
  const bool takes_all =
      fields["allocationMode"].choice<bool>({{"", false}, {"ExactCount", false}, {"All", true}});
  DeviceChoice choice{std::move(name),
                      fields["deviceClassName"].required_string(),
                      read_device_selectors(fields["selectors"], warnings),
                      takes_all ? std::nullopt : std::optional(fields["count"].integer(1).value_or(1)),
                      fields["adminAccess"].boolean(),
                      read_tolerations(fields["tolerations"], warnings)};
  spec.is_unmodelled = spec.is_unmodelled || !choice.selectors.is_supported || fields["capacity"];
  return choice;
}

DeviceClaimSpec read_device_claim_spec(Value devices, Warnings& warnings) {
  constexpr std::size_t kMostRequests = 32;
  devices.warn_of_unknown_fields({"requests", "constraints", "config"}, warnings);
  DeviceClaimSpec spec{.source = devices.source()};
  for (const Value item : devices["requests"].items()) {
    DeviceRequest request{.name = item["name"].required_string(),
                          .has_subrequests = !item["firstAvailable"].items().empty()};
    for (const Value each : item["firstAvailable"].items())
      request.choices.push_back(
          read_device_choice(each, request.name + "/" + each["name"].required_string(), spec, warnings));
    // In v1beta1, the fields of `exactly` are on the request itself.
    if (request.choices.empty())
      request.choices = {
          read_device_choice(item["exactly"] ? item["exactly"] : item, request.name, spec, warnings)};
    spec.requests.push_back(std::move(request));
  }
  if (spec.requests.size() > kMostRequests) devices["requests"].fail("a claim has at most 32");
  for (const Value item : devices["constraints"].items()) {
    spec.constraints.push_back({item["requests"].strings(), item["matchAttribute"].string()});
    spec.is_unmodelled = spec.is_unmodelled || !item["matchAttribute"];
  }
  return spec;
}

DeviceClaim read_device_claim(Value object, const Metadata& metadata, Warnings& warnings) {
  DeviceClaim claim{.spec = read_device_claim_spec(object["spec"]["devices"], warnings),
                    .deleting = metadata.deleting};
  if (const Value allocation = object["status"]["allocation"]) {
    claim.allocation = {allocation["devices"]["results"].map_items([](Value result) {
                          return AllocatedDevice{result["request"].string(), result["driver"].string(),
                                                 result["pool"].string(), result["device"].string(),
                                                 result["adminAccess"].boolean()};
                        }),
                        read_node_selector(allocation["nodeSelector"], warnings)};
  }
  claim.reserved_for = object["status"]["reservedFor"].map_items(
      [](Value consumer) { return consumer["resource"].text() == "pods" ? consumer["name"].string() : ""; });
  return claim;
}

}  // namespace

void add_device_object(Value object, std::string_view kind, const Metadata& metadata, Devices& devices,
                       Warnings& warnings) {
  const Value spec = object["spec"];
  const std::string key = metadata.ns + "/" + metadata.name;
  if (kind == "DeviceClass") {
    devices.classes[metadata.name] = {read_device_selectors(spec["selectors"], warnings),
                                      spec["extendedResourceName"].string()};
  } else if (kind == "ResourceSlice") {
    devices.slices.push_back(
        std::make_shared<const DeviceSlice>(read_device_slice(spec, metadata, warnings)));
  } else if (kind == "ResourceClaimTemplate") {
    devices.templates[key] = read_device_claim_spec(spec["spec"]["devices"], warnings);
  } else if (kind == "ResourceClaim") {
    DeviceClaim claim = read_device_claim(object, metadata, warnings);
    // A claim's spec cannot change, so a manifest of one that is allocated leaves it as it is.
    if (DeviceClaim& known = devices.claims[key]; !known.allocation || metadata.stored)
      known = std::move(claim);
  } else {
    warnings.add(
        metadata.source,
        fmt::format("the kind {} is not read, so devices may be out of use that are taken to be free", kind));
  }
}

void attach_device_slices(Snapshot& snapshot) {
  std::map<std::string, DeviceSlicePtr> by_name;
  for (const DeviceSlicePtr& slice : snapshot.devices.slices) by_name[slice->name] = slice;
  absl::flat_hash_map<std::pair<std::string, std::string>, std::int64_t> newest;
  for (const auto& [name, slice] : by_name) {
    std::int64_t& generation = newest[{slice->driver, slice->pool}];
    generation = std::max(generation, slice->generation);
  }
  std::vector<DeviceSlicePtr>& slices = snapshot.devices.slices;
  slices.clear();
  for (const auto& [name, slice] : by_name) {
    if (slice->generation == newest[{slice->driver, slice->pool}]) slices.push_back(slice);
  }
  absl::c_stable_sort(slices, [](const DeviceSlicePtr& a, const DeviceSlicePtr& b) {
    return std::tie(a->driver, a->pool) < std::tie(b->driver, b->pool);
  });
  for (const DeviceSlicePtr& slice : slices) {
    const auto node = absl::c_partition_point(
        snapshot.nodes, [&](const auto& each) { return each->name < slice->node_name; });
    if (node != snapshot.nodes.end() && (*node)->name == slice->node_name)
      (*node)->device_slices.push_back(slice);
  }
}

}  // namespace kubestow::manifest
