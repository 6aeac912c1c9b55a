#include "machines/instance_types.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "embedded/azure_vm_sizes.h"
#include "embedded/ec2_labels.h"
#include "embedded/gce_machine_types.h"
#include "embedded/instance_types.h"
#include "machines/table.h"

namespace kubestow::machines {
namespace {

InstanceType type_of_row(const TableRow& row, Cloud cloud) {
  InstanceType type{
      .name = row.text("name"),
      .cloud = cloud,
      .architecture = row.text("arch"),
      .vcpus = row.number("vcpus"),
      .memory_mib = row.number("memory_mib"),
      .gpus = row.number("gpus"),
      .gpu_vendor = row.text("gpu_vendor"),
      .hourly_price = row.real("usd_per_hour"),
      .spot_price = row.real("spot_usd_per_hour"),
      .interfaces = row.number("enis"),
      .addresses_per_interface = row.number("ipv4_per_eni"),
      .supports_prefixes = row.text("prefixes") == "yes",
      .branch_interfaces = row.number("branch_enis"),
      .published_max_pods = row.real("max_pods") ? std::optional(row.number("max_pods")) : std::nullopt,
      .shares_cores = row.text("shared_core") == "yes",
      .gpu_model = row.text("gpu_model"),
      .max_data_disks = row.number("max_data_disks")};
  // Standard_E8-4s_v5 has the memory and price of 8 vCPUs, and runs 4.
  if (const std::size_t hyphen = type.name.find('-'); cloud == Cloud::azure && hyphen != std::string::npos)
    type.vcpus = std::stoi(type.name.substr(hyphen + 1));
  return type;
}

std::vector<InstanceType> parse_types(std::string_view table, Cloud cloud) {
  std::vector<InstanceType> types;
  read_table(table, [&](const TableRow& row) { types.push_back(type_of_row(row, cloud)); });
  absl::c_sort(types, [](const InstanceType& a, const InstanceType& b) { return a.name < b.name; });
  return types;
}

absl::flat_hash_map<std::string, Ec2Attributes> parse_ec2_attributes() {
  absl::flat_hash_map<std::string, Ec2Attributes> by_name;
  read_table(embedded::ec2_labels, [&](const TableRow& row) {
    Ec2Attributes& attributes = by_name[row.text("name")];
    attributes.spot_percent_off = row.real("spot_percent_off");
    for (const std::string& column : row.columns) {
      // A metal type has the label `hypervisor`, with an empty value.
      if (column == "name" || column == "spot_percent_off" ||
          (row.text(column).empty() && column != "hypervisor"))
        continue;
      if (is_extended_resource(column)) {
        attributes.devices.set(column, Quantity::units(row.number(column)));
      } else {
        attributes.labels.set(column, row.text(column));
      }
    }
  });
  return by_name;
}

// The clouds name their types in different ways, so a lookup has to parse only one table.
Cloud cloud_by_name(const std::string& name) {
  if (name.starts_with("Standard_")) return Cloud::azure;
  return name.find('.') != std::string::npos ? Cloud::aws : Cloud::gcp;
}

// Reads a name of the form [FAMILY-]custom-VCPUS-MEBIBYTES[-ext], where e2 may have a word for its vCPUs.
std::optional<InstanceType> custom_gce_type(const std::string& name) {
  const std::vector<std::string> parts = absl::StrSplit(name, '-');
  const auto custom = absl::c_find(parts, "custom");
  if (parts.end() - custom < 3) return std::nullopt;
  const InstanceType* relative = find_instance_type(parts[0] + "-standard-4");
  InstanceType type{.name = name,
                    .cloud = Cloud::gcp,
                    .architecture = relative != nullptr ? relative->architecture : "amd64",
                    .vcpus = 2,
                    .shares_cores = custom[1] == "micro" || custom[1] == "small" || custom[1] == "medium"};
  constexpr int kMostVcpus = 10'000;
  const bool is_read = (type.shares_cores || absl::SimpleAtoi(custom[1], &type.vcpus)) &&
                       absl::SimpleAtoi(custom[2], &type.memory_mib);
  return is_read && type.vcpus > 0 && type.vcpus <= kMostVcpus ? std::optional(type) : std::nullopt;
}

}  // namespace

ResourceList InstanceType::gpu_resources() const {
  if (gpus == 0) return {};
  if (gpu_vendor == "habana") return {{"habana.ai/gaudi", Quantity::units(gpus)}};
  return {{(gpu_vendor.empty() ? "nvidia" : gpu_vendor) + ".com/gpu", Quantity::units(gpus)}};
}

const std::vector<InstanceType>& instance_types(Cloud cloud) {
  if (cloud == Cloud::gcp) {
    static const std::vector<InstanceType> kGce = parse_types(embedded::gce_machine_types, cloud);
    return kGce;
  }
  if (cloud == Cloud::azure) {
    static const std::vector<InstanceType> kAzure = parse_types(embedded::azure_vm_sizes, cloud);
    return kAzure;
  }
  static const std::vector<InstanceType> kEc2 = parse_types(embedded::instance_types, cloud);
  return kEc2;
}

const InstanceType* find_instance_type(const std::string& name) {
  if (name.empty()) return nullptr;
  const std::vector<InstanceType>& types = instance_types(cloud_by_name(name));
  const auto found =
      absl::c_partition_point(types, [&](const InstanceType& type) { return type.name < name; });
  return found != types.end() && found->name == name ? &*found : nullptr;
}

const InstanceType* find_ec2_type(const std::string& name) {
  return cloud_by_name(name) == Cloud::aws ? find_instance_type(name) : nullptr;
}

std::optional<InstanceType> sized_instance_type(const std::string& name) {
  const InstanceType* listed = find_instance_type(name);
  return listed != nullptr && listed->vcpus > 0 ? std::optional(*listed) : custom_gce_type(name);
}

const Ec2Attributes* find_ec2_attributes(const std::string& name) {
  static const absl::flat_hash_map<std::string, Ec2Attributes> kByName = parse_ec2_attributes();
  const auto found = kByName.find(name);
  return found != kByName.end() ? &found->second : nullptr;
}

}  // namespace kubestow::machines
