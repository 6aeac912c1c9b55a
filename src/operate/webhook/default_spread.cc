#include <absl/algorithm/container.h>

#include "advise/fix/json_edits.h"
#include "operate/log.h"
#include "operate/webhook/admission_review.h"

namespace kubestow {
namespace {

// A controller's first pods can come before the watch shows it.
ObservedPtr await_controller(const Mirror& mirror, const std::string& ns, const OwnerRef& owner) {
  const Clock::time_point deadline = Clock::now() + Duration(500);
  ObservedPtr found;
  while (!(found = mirror.find(owner.kind, ns + "/" + owner.name)) && Clock::now() < deadline) sleep_for(Duration(5), {});
  return found;
}

}  // namespace

Remarks add_default_spread(const Station& station, Value request) {
  const Value object = request["object"];
  const std::string ns = request["namespace"].string();
  if (request["operation"].text() != "CREATE" || object["kind"].text() != "Pod") return {};
  const ObservedPtr home = station.mirror.find("Namespace", ns);
  const OwnerRef owner = read_controller(object["metadata"]["ownerReferences"]);
  const bool is_stateful = owner.kind == "StatefulSet";
  if (!home || home->labels.value_or("kubestow.dev/spread") != "enabled" ||
      (!is_stateful && owner.kind != "ReplicaSet" && owner.kind != "ReplicationController"))
    return {};
  Warnings unused;
  const PodTemplate pod = read_pod_template(object["metadata"], object["spec"], unused);
  if (!pod.spec.spread.empty() || !pod.spec.affinity.empty() || !pod.node_name.empty()) return {};
  const ObservedPtr controller = await_controller(station.mirror, ns, owner);
  if (!controller || !controller->selector || !controller->selector->matches(pod.labels)) return {};

  // The API server refuses a key that is both in the selector and in matchLabelKeys.
  std::string revision_label = is_stateful ? "controller-revision-hash" : "pod-template-hash";
  Selector selector = *controller->selector;
  std::erase_if(selector.requirements, [&](const Requirement& each) { return each.key == revision_label; });
  if (selector.empty() || !pod.labels.contains(revision_label)) {
    selector = *controller->selector;
    revision_label.clear();
  }
  Json constraints = Json::array();
  // A node that lacks one key gets no score from any of the constraints.
  if (absl::c_any_of(station.mirror.all("Node"), [](const ObservedPtr& node) { return node->labels.contains(label::kZone); }))
    constraints.push_back(spread_constraint(revision_label, label::kZone, false, selector_json(selector)));
  constraints.push_back(spread_constraint(revision_label, label::kHostname, false, selector_json(selector)));
  log_info("spread by default", {{"owner", owner.kind + "/" + ns + "/" + owner.name}, {"dryRun", station.settings.dry_run}});
  return {.patch = Json::array({{{"op", "add"}, {"path", "/spec/topologySpreadConstraints"}, {"value", constraints}}})};
}

}  // namespace kubestow
