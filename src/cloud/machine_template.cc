#include "cloud/machine_template.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

namespace kubestow::cloud {
namespace {

// Whether Cluster API copies the label with this key from a Machine to its Node.
bool reaches_node(std::string_view key) {
  const std::string_view domain = key.substr(0, key.find('/'));
  return domain == "node-role.kubernetes.io" || domain.ends_with("node-restriction.kubernetes.io") ||
         domain.ends_with("node.cluster.x-k8s.io");
}

// The taint replaces one with the same key and effect. A null taint is skipped.
void set_taint(const Json& taint, CloudGroup& group) {
  if (taint.is_null()) return;
  Json& taints = group.spec["taints"];
  const auto same = absl::c_find_if(taints, [&](const Json& each) {
    return each["key"] == taint["key"] && each["effect"] == taint["effect"];
  });
  if (same != taints.end()) taints.erase(same);
  taints.push_back(taint);
}

void read_capacity_annotations(manifest::Value annotations, CloudGroup& group,
                               std::vector<std::string>& warnings) {
  const auto stated = [&](const char* key) {
    return annotations[std::string("capacity.cluster-autoscaler.kubernetes.io/") + key].string();
  };
  const std::string gpu = stated("gpu-type").empty() ? "nvidia.com/gpu" : stated("gpu-type");
  for (const auto& [key, resource] :
       std::initializer_list<std::pair<const char*, std::string>>{{"cpu", "cpu"},
                                                                  {"memory", "memory"},
                                                                  {"ephemeral-disk", "ephemeral-storage"},
                                                                  {"maxPods", "pods"},
                                                                  {"gpu-count", gpu}}) {
    if (!stated(key).empty()) group.estimated_allocatable[resource] = stated(key);
  }
  for (const auto& [key, value] : discovery_terms(stated("labels"), "")) {
    group.spec["labels"][key] = value;
    if (key == label::kZone) group.spec["zones"] = Json::array({value});
  }
  for (const auto& [key, value] : discovery_terms(stated("taints"), "")) {
    const std::size_t colon = key.find(':');  // A taint without a value is written "key:Effect".
    set_taint(taint_object(key.substr(0, colon), colon == std::string::npos ? value : key.substr(colon)),
              group);
  }
  for (const auto& [driver, count] : discovery_terms(stated("csi-driver"), "")) {
    int limit = 0;
    if (!absl::SimpleAtoi(count, &limit) || limit < 0) {
      warnings.push_back(fmt::format("{}: the volume limit of {} is not understood", group.name, driver));
    } else if (limit > 0) {
      group.estimated_volume_limits.set(std::string(absl::StripAsciiWhitespace(driver)), limit);
    }
  }
}

}  // namespace

void read_machine_template(manifest::Value deployment, CloudGroup& group,
                           std::vector<std::string>& warnings) {
  const manifest::Value machine = deployment["spec"]["template"];
  for (const auto& [name, value] : manifest::read_labels(machine["metadata"]["labels"])) {
    if (reaches_node(name)) group.spec["labels"][name] = value;
  }
  for (const manifest::Value taint : machine["spec"]["taints"].items())
    set_taint(taint_object(taint["key"].string(), taint["value"].string() + ":" + taint["effect"].string()),
              group);
  // On Azure the failure domain is a bare number, and only the nodes or the annotations tell the zone label.
  const std::string domain = machine["spec"]["failureDomain"].string();
  if (domain.find_first_not_of("0123456789") != std::string::npos)
    group.spec["zones"] = Json::array({domain});
  read_capacity_annotations(deployment["metadata"]["annotations"], group, warnings);
}

void add_infrastructure_status(const Json& status, CloudGroup& group) {
  Json capacity = status.value("capacity", Json::object());
  capacity.update(group.estimated_allocatable);
  group.estimated_allocatable = capacity;
  const std::string default_architecture = kube::environment("CAPI_SCALE_ZERO_DEFAULT_ARCH");
  const bool is_known =
      absl::c_linear_search(std::array{"amd64", "arm64", "ppc64le", "s390x"}, default_architecture);
  for (const auto& [key, value] :
       {std::pair(label::kArch, status.value("/nodeInfo/architecture"_json_pointer, "")),
        std::pair(label::kArch, is_known ? default_architecture : ""),
        std::pair(label::kOs, status.value("/nodeInfo/operatingSystem"_json_pointer, ""))}) {
    if (!value.empty()) group.spec["labels"].emplace(std::string(key), value);
  }
}

}  // namespace kubestow::cloud
