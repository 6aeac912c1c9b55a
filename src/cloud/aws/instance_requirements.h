#pragma once

#include "cloud/aws/aws_client.h"
#include "machines/instance_types.h"

// Attribute-based instance type selection, by which an Auto Scaling group states what its instances need and
// leaves the choice of types to AWS.
namespace kubestow::cloud {

// Flattens the InstanceRequirements of a group's override or of a launch template. The result maps the field
// names of EC2's requests, such as "VCpuCount.Min" and "CpuManufacturer.1", to their values.
Json read_instance_requirements(pugi::xml_node requirements);

// Asks EC2 for the names of the types that meet the requirements and can run the image. Throws RemoteError.
std::vector<std::string> types_that_meet(const Json& requirements, const std::string& image, AwsClient& aws);

// Drops the types that price protection rules out, which EC2's answer does not consider. These cost more than
// the allowed percentage over the cheapest type of the families C, M and R. The table's prices stand in for
// the region's.
void apply_price_protection(const Json& requirements, bool uses_spot,
                            std::vector<machines::InstanceType>& types);

// Whether the type is of the C, M, R or T families, which have neither accelerators nor dense storage.
bool is_everyday_type(const std::string& type);

}  // namespace kubestow::cloud
