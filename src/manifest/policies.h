#pragma once

#include "manifest/fields.h"
#include "model/snapshot.h"

// Readers for the objects by which a cluster changes or refuses new pods.
namespace kubestow::manifest {

Quota read_quota(Value object, const Metadata& metadata, Warnings& warnings);
PriorityClass read_priority_class(Value object, const Metadata& metadata);
RuntimeClass read_runtime_class(Value object, const Metadata& metadata, Warnings& warnings);
// Fills in the defaults that the API server derives from the bounds.
LimitRange read_limit_range(Value object, const Metadata& metadata, Warnings& warnings);
// Reads the annotation of the PodNodeSelector plugin from a Namespace. The result is empty if there is none.
Labels read_namespace_node_selector(Value object, Warnings& warnings);
VerticalAutoscaler read_vertical_autoscaler(Value object, const Metadata& metadata);
// Keeps only the webhooks whose failure would refuse a new pod.
WebhookConfiguration read_webhook_configuration(Value object, const Metadata& metadata, Warnings& warnings);
// Reads a kubestow.dev/v1 DryRun, which `--ask-server` writes.
DryRun read_dry_run(Value object, Warnings& warnings);

}  // namespace kubestow::manifest
