#include "machines/prices.h"

#include "machines/platforms.h"

namespace kubestow::machines {
namespace {

double price_of_gpus(const ResourceList& capacity) {
  constexpr double kPerGpu = 1;
  double price = 0;
  for (const auto& [resource, amount] : capacity) {
    if (resource.ends_with("/gpu")) price += kPerGpu * static_cast<double>(amount.in_units());
  }
  return price;
}

// These rates are near those of the general-purpose types of all three clouds.
double price_by_size(const ResourceList& capacity) {
  constexpr double kPerCore = 0.033;
  constexpr double kPerGibibyte = 0.004;
  return kPerCore * static_cast<double>(capacity.value_or("cpu").in_thousandths()) / 1000 +
         kPerGibibyte * static_cast<double>(capacity.value_or("memory").in_units()) / kGibibyte +
         price_of_gpus(capacity);
}

// Returns the spot price as a share of the on-demand price.
double spot_share(const InstanceType* type) {
  constexpr double kMedianPercentOffOnEc2 = 66;
  if (type != nullptr && type->spot_price && type->hourly_price)
    return *type->spot_price / *type->hourly_price;
  const Ec2Attributes* attributes =
      type != nullptr && type->cloud == Cloud::aws ? find_ec2_attributes(type->name) : nullptr;
  const std::optional<double> percent_off =
      attributes != nullptr ? attributes->spot_percent_off : std::nullopt;
  return 1 - percent_off.value_or(kMedianPercentOffOnEc2) / 100;
}

}  // namespace

Price price_of(const Purchase& purchase, std::span<const DeclaredPrice> declared) {
  if (purchase.instance_type.empty()) return {};
  const DeclaredPrice* best = nullptr;
  for (const DeclaredPrice& each : declared) {
    if (each.instance_type == purchase.instance_type && each.capacity_type == purchase.capacity_type &&
        (each.zone.empty() ? best == nullptr || best->zone.empty() : each.zone == purchase.zone))
      best = &each;
  }
  if (best != nullptr) return {best->hourly_cost, PriceBasis::declared};
  // A reservation is paid for whether or not a node uses it.
  if (purchase.capacity_type == kReserved) return {0, PriceBasis::list};
  const InstanceType* type = find_instance_type(purchase.instance_type);
  Price price = type != nullptr && type->hourly_price
                    ? Price{*type->hourly_price, PriceBasis::list}
                    : Price{price_by_size(purchase.capacity), PriceBasis::size};
  // GCE attaches GPUs to types whose list price has none.
  if (const double attached = price_of_gpus(purchase.capacity);
      price.basis == PriceBasis::list && type->cloud == Cloud::gcp && type->gpus == 0 && attached > 0)
    price = {price.hourly + attached, PriceBasis::size};
  constexpr double kDearest = 1e6;
  price.hourly = std::min(price.hourly, kDearest);
  if (purchase.capacity_type == kSpot) price.hourly *= spot_share(type);
  return price;
}

Price price_of(const Node& node, std::span<const DeclaredPrice> declared) {
  ResourceList capacity = node.capacity;
  capacity.fill_gaps_from(node.allocatable);
  return price_of({node.labels.value_or(label::kInstanceType), capacity_type_of(node), node.zone(), capacity},
                  declared);
}

}  // namespace kubestow::machines
