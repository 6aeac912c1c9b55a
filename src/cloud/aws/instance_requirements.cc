#include "cloud/aws/instance_requirements.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

namespace kubestow::cloud {
namespace {

// Auto Scaling writes a list as `CpuManufacturers/member` and EC2 as `cpuManufacturerSet/item`. A request
// spells it `CpuManufacturer.1`.
void flatten(pugi::xml_node parent, const std::string& prefix, Json& fields) {
  for (const pugi::xml_node node : parent.children()) {
    if (node.type() != pugi::node_element) {
      fields[prefix.substr(0, prefix.size() - 1)] = node.value();
      continue;
    }
    std::string name = node.name();
    name[0] = absl::ascii_toupper(static_cast<unsigned char>(name[0]));
    if (node.child("member").empty() && node.child("item").empty()) {
      flatten(node, prefix + name + ".", fields);
      continue;
    }
    const std::string singular(absl::StripSuffix(absl::StripSuffix(name, "s"), "Set"));
    int number = 0;
    for (const pugi::xml_node item : node.children())
      flatten(item, fmt::format("{}{}.{}.", prefix, singular, ++number), fields);
  }
}

bool is_of_family(const std::string& type, std::string_view letters) {
  return type.size() > 1 && letters.find(type[0]) != std::string::npos &&
         absl::ascii_isdigit(static_cast<unsigned char>(type[1]));
}

}  // namespace

bool is_everyday_type(const std::string& type) { return is_of_family(type, "cmrt"); }

Json read_instance_requirements(pugi::xml_node requirements) {
  Json fields = Json::object();
  flatten(requirements, "", fields);
  return fields;
}

std::vector<std::string> types_that_meet(const Json& requirements, const std::string& image, AwsClient& aws) {
  FormFields asked;
  aws.list(kEc2, "DescribeImages", {{"ImageId.1", image}}, "//imagesSet/item", [&](pugi::xml_node found) {
    asked = {{"ArchitectureType.1", found.child_value("architecture")},
             {"VirtualizationType.1", found.child("virtualizationType").text().as_string("hvm")}};
  });
  if (asked.empty()) throw Refused("EC2 does not know the image " + image);
  for (const auto& field : requirements.items()) {
    if (field.key().find("Price") == std::string::npos)
      asked.emplace_back("InstanceRequirements." + field.key(), field.value());
  }
  std::vector<std::string> names;
  aws.list(kEc2, "GetInstanceTypesFromInstanceRequirements", asked, "//instanceTypeSet/item/instanceType",
           [&](pugi::xml_node type) { names.emplace_back(type.child_value()); });
  return names;
}

void apply_price_protection(const Json& requirements, bool uses_spot,
                            std::vector<machines::InstanceType>& types) {
  const auto percent = [&](const char* key, double usual) {
    double stated = 0;
    return absl::SimpleAtod(requirements.value(key, ""), &stated) ? stated : usual;
  };
  const double allowed = std::max(percent("OnDemandMaxPricePercentageOverLowestPrice", 20),
                                  uses_spot ? percent("SpotMaxPricePercentageOverLowestPrice", 100) : 0);
  // The cheapest type of any family is the baseline only if none is of C, M or R.
  std::optional<std::pair<bool, double>> baseline;
  for (const machines::InstanceType& type : types) {
    if (!type.hourly_price) continue;
    const std::pair rank(!is_of_family(type.name, "cmr"), *type.hourly_price);
    baseline = std::min(rank, baseline.value_or(rank));
  }
  if (!baseline) return;
  const double most = baseline->second * (1 + allowed / 100);
  std::erase_if(types, [&](const machines::InstanceType& type) {
    return !type.hourly_price || type.hourly_price > most;
  });
}

}  // namespace kubestow::cloud
