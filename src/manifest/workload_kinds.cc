#include "manifest/workload_kinds.h"

#include <absl/algorithm/container.h>

#include "embedded/workload_kinds.h"
#include "manifest/operators/operators.h"
#include "manifest/pods.h"
#include "manifest/storage.h"
#include "manifest/yaml_reader.h"

namespace kubestow::manifest {
namespace {

void read_labelling(Value spec, WorkloadKind& kind) {
  kind.selector_path = spec["selector"].string();
  kind.selector_labels = read_labels(spec["selectorLabels"]);
  kind.labels = read_labels(spec["labels"]);
  kind.revision_label = spec["revisionLabel"].string();
  kind.roles_path = spec["roles"]["path"].string();
  for (const Value label : spec["roles"]["labels"].fields()) {
    kind.role_labels.push_back({std::string(label.key()), label.strings()});
  }
}

void read_operator_defaults(Value spec, WorkloadKind& kind, Warnings& warnings) {
  kind.main_container = spec["container"]["name"].string();
  kind.resources_path = spec["container"]["resources"].string();
  const Value claims = spec["claims"];
  kind.claims_path = claims["path"].string();
  kind.claim_name = claims["name"].string();
  if (claims["default"])
    kind.default_claim = read_claim_template(claims["default"], kind.claim_name, warnings);
  kind.additions = spec["additions"].map_items([&](Value addition) {
    addition.warn_of_unknown_fields({"unless", "equals", "spec"}, warnings);
    return WorkloadKind::Addition{addition["unless"].string(), addition["equals"].scalar(),
                                  read_pod_template(addition["metadata"], addition["spec"], warnings).spec};
  });
}

}  // namespace

WorkloadKinds::WorkloadKinds() {
  Warnings none;
  read_yaml(embedded::workload_kinds, nullptr, [&](Value object) { add(object, none); });
  for (const OperatorRules& rules : kOperatorRules) {
    const auto described = absl::c_find_if(kinds_, [&](const WorkloadKind& kind) {
      return kind.group == rules.group && kind.kind == rules.kind;
    });
    (described != kinds_.end() ? *described : kinds_.emplace_back(WorkloadKind{rules.group, rules.kind}))
        .amend = rules.amend;
  }
}

void WorkloadKinds::add(Value object, Warnings& warnings) {
  const Value spec = object["spec"];
  spec.warn_of_unknown_fields(
      {"group",           "kind",     "behavesAs",   "forEach",   "shards",  "replicas",
       "defaultReplicas", "template", "podMetadata", "selector",  "podName", "revisionLabel",
       "selectorLabels",  "labels",   "roles",       "container", "claims",  "additions",
       "rollingUpdate",   "parallel"},
      warnings);
  WorkloadKind kind;
  kind.group = spec["group"].required_string();
  kind.kind = spec["kind"].required_string();
  kind.controller = spec["behavesAs"].choice<Controller>({{"", Controller::deployment},
                                                          {"Deployment", Controller::deployment},
                                                          {"StatefulSet", Controller::stateful_set},
                                                          {"DaemonSet", Controller::daemon_set},
                                                          {"Pods", Controller::bare_pods}});
  kind.for_each_path = spec["forEach"].string();
  kind.shards_path = spec["shards"].string();
  kind.replicas_path = spec["replicas"].string();
  kind.default_replicas = spec["defaultReplicas"].replica_count().value_or(1);
  kind.template_path = spec["template"].required_string();
  kind.rolling_update_path = spec["rollingUpdate"].string();
  kind.parallel = spec["parallel"].boolean();
  kind.pod_metadata_path = spec["podMetadata"].string();
  kind.pod_name = spec["podName"] ? spec["podName"].string() : "{metadata.name}";
  read_labelling(spec, kind);
  read_operator_defaults(spec, kind, warnings);
  std::erase_if(kinds_, [&](const WorkloadKind& other) {
    return other.group == kind.group && other.kind == kind.kind;
  });
  kinds_.push_back(std::move(kind));
}

const WorkloadKind* WorkloadKinds::find(std::string_view group, std::string_view kind) const {
  for (const WorkloadKind& candidate : kinds_) {
    if (candidate.group == group && candidate.kind == kind) return &candidate;
  }
  return nullptr;
}

}  // namespace kubestow::manifest
