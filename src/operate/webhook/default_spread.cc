#include <absl/algorithm/container.h>

#include "advise/json_edits.h"
#include "manifest/pod_spec_json.h"
#include "operate/log.h"
#include "operate/webhook/admission_review.h"
#include "workload/default_spread.h"

namespace kubestow::operate {
namespace {

// Waits briefly for the pod's controller, whose first pods can reach the webhook before the watch delivers
// the controller itself. Returns null if it does not appear.
ObservedPtr await_controller(const InformerCache& cache, const std::string& ns, const OwnerRef& owner) {
  const Clock::time_point deadline = Clock::now() + Duration(500);
  ObservedPtr found;
  while (!(found = cache.find(owner.kind, ns + "/" + owner.name)) && Clock::now() < deadline)
    kube::sleep_for(Duration(5), {});
  return found;
}

}  // namespace

AdmissionResponse add_default_spread(const Services& services, manifest::Value request) {
  const manifest::Value object = request["object"];
  const std::string ns = request["namespace"].string();
  if (request["operation"].text() != "CREATE" || object["kind"].text() != "Pod") return {};
  const ObservedPtr home = services.cache.find("Namespace", ns);
  const OwnerRef owner = manifest::read_controller(object["metadata"]["ownerReferences"]);
  const bool is_stateful = owner.kind == "StatefulSet";
  if (!home || !workload::opts_into_default_spread(home->labels) ||
      (!is_stateful && owner.kind != "ReplicaSet" && owner.kind != "ReplicationController"))
    return {};
  Warnings unused;
  const PodTemplate pod = manifest::read_pod_template(object["metadata"], object["spec"], unused);
  const ObservedPtr controller =
      pod.node_name.empty() ? await_controller(services.cache, ns, owner) : nullptr;
  if (!controller || !controller->selector) return {};
  const bool has_zones = absl::c_any_of(services.cache.all("Node"), [](const ObservedPtr& node) {
    return node->labels.contains(label::kZone);
  });
  Json constraints;
  for (const SpreadConstraint& each :
       workload::default_spread(pod.spec, pod.labels, *controller->selector,
                                is_stateful ? "controller-revision-hash" : "pod-template-hash", has_zones)) {
    constraints.push_back(advise::spread_constraint(
        each.match_label_keys.empty() ? "" : each.match_label_keys.front(), each.topology_key, each.hard,
        manifest::selector_json(each.selector.value_or(Selector{}))));
  }
  if (constraints.empty()) return {};
  log_info("spread by default",
           {{"owner", owner.kind + "/" + ns + "/" + owner.name}, {"dryRun", services.settings.dry_run}});
  const Json operation = {{"op", "add"}, {"path", "/spec/topologySpreadConstraints"}, {"value", constraints}};
  return {.patch = manifest::json_text(Json::array({operation}))};
}

}  // namespace kubestow::operate
