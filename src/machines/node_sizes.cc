#include "machines/node_sizes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace kubestow::machines {
namespace {

// The upper end of one band of a progressive reservation, and the hundredths of a percent reserved of it.
struct Band {
  std::int64_t end;
  int basis_points;
};
constexpr std::int64_t kNoEnd = std::numeric_limits<std::int64_t>::max();
constexpr std::array<Band, 4> kEksAndGkeCpuBands = {{{1000, 600}, {2000, 100}, {4000, 50}, {kNoEnd, 25}}};
constexpr std::array<Band, 4> kAzureCpuBands = {{{1000, 600}, {2000, 400}, {4000, 200}, {kNoEnd, 100}}};
constexpr std::int64_t kDefaultEvictionMib = 100;

template <std::size_t kCount>
std::int64_t reserved_of(std::int64_t amount, const std::array<Band, kCount>& bands) {
  std::int64_t sum = 0;
  std::int64_t start = 0;
  for (const Band& band : bands) {
    sum += std::max<std::int64_t>(std::min(amount, band.end) - start, 0) * band.basis_points;
    start = band.end;
  }
  return sum / 10'000;
}

// GKE's autoscaler counts the bands in thousands of MiB, and Azure in GiB.
std::int64_t reserved_mib(std::int64_t memory_mib, std::int64_t unit) {
  return reserved_of(
      memory_mib,
      std::array<Band, 5>{
          {{4 * unit, 2500}, {8 * unit, 2000}, {16 * unit, 1000}, {128 * unit, 600}, {kNoEnd, 200}}});
}

std::int64_t percent_of(std::int64_t amount, double percent) {
  return std::llround(std::ceil(static_cast<double>(amount) / 100 * percent));
}

// The kernel sees less than the nominal memory. This is Karpenter's estimate of how much is left.
std::int64_t less_vm_overhead(std::int64_t amount) { return amount - (amount * 75 + 999) / 1000; }

// Amounts of the three resources of which the kubelet reserves a part, in millicores and bytes.
struct Amounts {
  std::int64_t cpu = 0;
  std::int64_t memory = 0;
  std::int64_t storage = 0;
};

NodeSize size_of(const InstanceType& type, int max_pods, Amounts capacity, Amounts reserved) {
  const auto resources = [&](Amounts less) {
    const auto left = [](std::int64_t amount, std::int64_t taken) {
      return std::max<std::int64_t>(amount - taken, 0);
    };
    ResourceList list = type.gpu_resources();
    list.set("cpu", Quantity::thousandths(left(capacity.cpu, less.cpu)));
    list.set("memory", Quantity::units(left(capacity.memory, less.memory)));
    list.set("ephemeral-storage", Quantity::units(left(capacity.storage, less.storage)));
    list.set("pods", Quantity::units(max_pods));
    return list;
  };
  return {resources({}), resources(reserved)};
}

int eks_max_pods(const InstanceType& type, const NodeClass& node_class) {
  constexpr int kFixedLimit = 110;
  const KubeletSettings& kubelet = node_class.kubelet;
  std::int64_t pods =
      kubelet.max_pods.value_or(node_class.is_windows() ? kFixedLimit : type.default_max_pods());
  if (kubelet.pods_per_core > 0 && node_class.image_family != "bottlerocket")
    pods = std::min(pods, std::int64_t{kubelet.pods_per_core} * type.vcpus);
  if (node_class.provider == NodeClassProvider::eks_auto_mode)
    pods = std::min<std::int64_t>(pods, kFixedLimit);
  return static_cast<int>(pods);
}

std::int64_t eks_disk_bytes(const InstanceType& type, const NodeClass& node_class) {
  const Ec2Attributes* attributes = node_class.uses_local_disks ? find_ec2_attributes(type.name) : nullptr;
  if (const std::string* gigabytes = attributes != nullptr ? attributes->labels.find("local-nvme") : nullptr)
    return std::stoll(*gigabytes) * 1'000'000'000;
  if (node_class.disk) return node_class.disk->in_units();
  if (node_class.provider == NodeClassProvider::eks_auto_mode) return 80 * kGibibyte;
  return (node_class.is_windows() ? 50 : 20) * kGibibyte;
}

// Returns the volumes that GCE attaches to the type.
int gce_attach_limit(const InstanceType& type) {
  // Each pair is a number of vCPUs, and the limit for types with at most that many.
  using Steps = std::vector<std::pair<int, int>>;
  constexpr int kAny = std::numeric_limits<int>::max();
  static const Steps kN4 = {{8, 15}, {kAny, 31}};
  static const SortedMap<Steps> kByFamily = {{"x4", {{kAny, 39}}},
                                             {"n4", kN4},
                                             {"n4a", kN4},
                                             {"n4d", kN4},
                                             {"c4", {{2, 7}, {4, 15}, {24, 31}, {48, 63}}},
                                             {"c4a", {{2, 7}, {8, 15}, {48, 31}, {kAny, 63}}},
                                             {"c4d", {{2, 3}, {4, 7}, {8, 15}, {96, 31}, {192, 63}}}};
  const std::string family = type.name.substr(0, type.name.find('-'));
  if (type.shares_cores || (family == "c3" && type.name.ends_with("-metal"))) return 15;
  for (const auto& [vcpus, limit] : kByFamily.value_or(family)) {
    if (type.vcpus <= vcpus) return limit;
  }
  return 127;
}

}  // namespace

NodeSize eks_node_size(const InstanceType& type, const NodeClass& node_class,
                       std::optional<Quantity> seen_memory) {
  const KubeletSettings& kubelet = node_class.kubelet;
  const int max_pods = eks_max_pods(type, node_class);
  const std::int64_t estimated_memory =
      less_vm_overhead(type.memory_mib - (type.architecture == "arm64" ? 64 : 0)) * kMebibyte;
  const Amounts capacity = {std::int64_t{type.vcpus} * 1000,
                            seen_memory ? seen_memory->in_units() : estimated_memory,
                            eks_disk_bytes(type, node_class)};
  // Most images reserve memory for as many pods as the interfaces allow, whatever the kubelet's limit is.
  // Auto Mode runs Bottlerocket.
  const bool follows_pod_limit = node_class.is_windows() || node_class.image_family == "bottlerocket" ||
                                 node_class.provider == NodeClassProvider::eks_auto_mode;
  const std::int64_t counted_pods = follows_pod_limit ? max_pods : type.default_max_pods();
  const auto reserved = [&](std::string_view resource, std::int64_t by_default) {
    const Quantity* stated = kubelet.kube_reserved.find(resource);
    return (stated != nullptr ? scheduler_amount(resource, *stated) : by_default) +
           scheduler_amount(resource, kubelet.system_reserved.value_or(resource));
  };
  const auto threshold = [&](std::string_view signal, std::int64_t total, std::int64_t by_default) {
    const EvictionThreshold* stated = kubelet.eviction_hard.find(signal);
    return stated != nullptr ? stated->bytes + percent_of(total, stated->percent) : by_default;
  };
  return size_of(type, max_pods, capacity,
                 {reserved("cpu", reserved_of(capacity.cpu, kEksAndGkeCpuBands)),
                  reserved("memory", (255 + 11 * counted_pods) * kMebibyte) +
                      threshold("memory.available", estimated_memory, kDefaultEvictionMib * kMebibyte),
                  reserved("ephemeral-storage", kGibibyte) +
                      threshold("nodefs.available", capacity.storage, percent_of(capacity.storage, 10))});
}

NodeSize gke_node_size(const InstanceType& type, int max_pods) {
  const std::int64_t nominal = type.memory_mib;
  // Real kernels take up to 25 MiB more than the autoscaler's formula says.
  const std::int64_t kernel = nominal / 64 + 16 + (nominal > 3072 ? 64 : 0) + (nominal <= 8192 ? 8 : 0) +
                              std::min<std::int64_t>(nominal * 175 / 100'000, 248) + 25;
  // This is the file system on a boot disk of 100 GiB, of which GKE reserves 41 GiB and keeps 10% free.
  constexpr std::int64_t kStorage = std::int64_t{98'831'908} * 1024;
  const std::int64_t cpu = std::int64_t{type.vcpus} * 1000;
  const std::int64_t reserved_cpu = type.shares_cores && type.name.starts_with("e2-")
                                        ? 1060
                                        : reserved_of(cpu, kEksAndGkeCpuBands) + (max_pods > 110 ? 400 : 0);
  return size_of(type, max_pods, {cpu, (nominal - kernel) * kMebibyte, kStorage},
                 {reserved_cpu,
                  ((nominal <= 1000 ? 255 : reserved_mib(nominal, 1000)) + kDefaultEvictionMib) * kMebibyte,
                  41 * kGibibyte + percent_of(kStorage, 10)});
}

NodeSize aks_node_size(const InstanceType& type, int max_pods) {
  constexpr std::int64_t kStorage = std::int64_t{128} * 1'000'000'000;
  const std::int64_t cpu = std::int64_t{type.vcpus} * 1000;
  const std::int64_t reserved = std::min<std::int64_t>(20 * std::int64_t{max_pods} + 50, type.memory_mib / 4);
  return size_of(
      type, max_pods, {cpu, less_vm_overhead(type.memory_mib) * kMebibyte, kStorage},
      {reserved_of(cpu, kAzureCpuBands), (reserved + kDefaultEvictionMib) * kMebibyte, kStorage / 10});
}

NodeSize azure_karpenter_node_size(const InstanceType& type, const NodeClass& node_class,
                                   int default_max_pods) {
  constexpr std::int64_t kEvictionMib = 750;
  const std::int64_t cpu = std::int64_t{type.vcpus} * 1000;
  return size_of(
      type, node_class.kubelet.max_pods.value_or(default_max_pods),
      {cpu, less_vm_overhead(type.memory_mib / 1024 * kGibibyte),
       node_class.disk ? node_class.disk->in_units() : std::int64_t{128} * 1'000'000'000},
      {reserved_of(cpu, kAzureCpuBands), (reserved_mib(type.memory_mib, 1024) + kEvictionMib) * kMebibyte});
}

SortedMap<int> attach_limits(const InstanceType& type) {
  constexpr int kOfUnknownAzureSize = 16;
  if (type.cloud == Cloud::gcp) return {{"pd.csi.storage.gke.io", gce_attach_limit(type)}};
  if (type.cloud == Cloud::azure)
    return {{"disk.csi.azure.com", type.max_data_disks > 0 ? type.max_data_disks : kOfUnknownAzureSize}};
  return {};
}

}  // namespace kubestow::machines
