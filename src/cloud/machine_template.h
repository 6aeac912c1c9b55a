#pragma once

#include "cloud/provider.h"
#include "manifest/fields.h"

// Describes the next node of a Cluster API MachineDeployment, for as long as the group has no live one.
namespace kubestow::cloud {

// Reads the zone, labels and taints of the MachineDeployment's template, and Cluster Autoscaler's
// scale-from-zero annotations, which take precedence.
void read_machine_template(manifest::Value deployment, CloudGroup& group, std::vector<std::string>& warnings);

// Fills what is still unknown from the status of the infrastructure machine template, which may be empty.
void add_infrastructure_status(const Json& status, CloudGroup& group);

}  // namespace kubestow::cloud
