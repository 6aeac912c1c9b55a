#include "network/instance_types.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>

#include "embedded/instance_types.h"

namespace kubestow::network {
namespace {

InstanceType parse_row(const std::vector<std::string>& cells) {
  const auto known = [&](std::size_t column) { return cells.at(column) != "-"; };
  const auto text = [&](std::size_t column) { return known(column) ? cells[column] : ""; };
  const auto number = [&](std::size_t column) { return known(column) ? std::stoi(cells[column]) : 0; };
  return {.name = text(0),
          .architecture = text(1),
          .vcpus = number(2),
          .memory_mib = number(3),
          .gpus = number(4),
          .gpu_vendor = text(5),
          .interfaces = number(6),
          .addresses_per_interface = number(7),
          .supports_prefixes = text(8) == "yes",
          .branch_interfaces = number(9),
          .published_max_pods = known(10) ? std::optional(number(10)) : std::nullopt,
          .hourly_price = known(11) ? std::optional(std::stod(cells[11])) : std::nullopt};
}

std::vector<InstanceType> parse_table() {
  std::vector<InstanceType> types;
  for (const auto line : absl::StrSplit(embedded::instance_types, '\n', absl::SkipEmpty())) {
    if (line.front() != '#') types.push_back(parse_row(absl::StrSplit(line, ' ')));
  }
  absl::c_sort(types, [](const InstanceType& a, const InstanceType& b) { return a.name < b.name; });
  return types;
}

// EKS reserves 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
int reserved_millicores(int cores) {
  return 60 + 10 * std::clamp(cores - 1, 0, 1) + 5 * std::clamp(cores - 2, 0, 2) +
         5 * std::max(cores - 4, 0) / 2;
}

}  // namespace

ResourceList InstanceType::capacity() const {
  // The kernel sees less than the nominal memory. This is Karpenter's estimate of how much less.
  const std::int64_t nominal_mib = memory_mib - (architecture == "arm64" ? 64 : 0);
  return {{"cpu", Quantity::units(vcpus)},
          {"memory", Quantity::units((nominal_mib - (nominal_mib * 75 + 999) / 1000) * kMebibyte)}};
}

ResourceList InstanceType::allocatable() const {
  const int max_pods = default_max_pods();
  const std::int64_t capacity_mib = capacity().value_or("memory").in_units() / kMebibyte;
  constexpr int kEvictionThresholdMib = 100;
  const std::int64_t free_mib = capacity_mib - (255 + std::int64_t{11} * max_pods) - kEvictionThresholdMib;
  ResourceList resources = {{"cpu", Quantity::thousandths(vcpus * 1000 - reserved_millicores(vcpus))},
                            {"memory", Quantity::units(std::max<std::int64_t>(free_mib, 0) * kMebibyte)},
                            // This is the default 20 GiB root volume, less 1 GiB reserved and 10% kept free.
                            {"ephemeral-storage", Quantity::units(17 * kGibibyte)},
                            {"pods", Quantity::units(max_pods)}};
  if (gpus > 0)
    resources.set(gpu_vendor == "habana" ? "habana.ai/gaudi" : gpu_vendor + ".com/gpu",
                  Quantity::units(gpus));
  return resources;
}

const std::vector<InstanceType>& instance_types() {
  static const std::vector<InstanceType> kTypes = parse_table();
  return kTypes;
}

const InstanceType* find_instance_type(const std::string& name) {
  if (name.empty()) return nullptr;
  const std::vector<InstanceType>& types = instance_types();
  const auto found =
      absl::c_partition_point(types, [&](const InstanceType& type) { return type.name < name; });
  return found != types.end() && found->name == name ? &*found : nullptr;
}

}  // namespace kubestow::network
