#include <fmt/format.h>

#include "advise/findings/kinds.h"
#include "workload/webhooks.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_webhook_blocks_itself(CheckContext& context) {
  std::vector<Finding> findings;
  for (const PodTemplateRef& pod_template : context.templates()) {
    for (const Webhook* webhook : workload::own_webhooks(*pod_template.example, context.snapshot())) {
      if (webhook->has_conditions) continue;
      Finding& finding = findings.emplace_back(Finding{
          pod_template.workload, webhook->source,
          fmt::format("it serves the webhook {}, which must admit its own pods and has failurePolicy Fail",
                      webhook->name),
          "Once none of its pods is ready, none can be created, nor any other pod that the webhook covers.",
          fmt::format("Exempt the namespace {} in the webhook's namespaceSelector, or its own pods in the "
                      "objectSelector.",
                      webhook->service_ns)});
      // A single pod is lost in any drain of its node.
      if (pod_template.group != nullptr && pod_template.group->can_scale() &&
          pod_template.group->set.wanted() == 1)
        finding.severity = Severity::error;
      break;
    }
  }
  return findings;
}

}  // namespace

const FindingKind kWebhookBlocksItself = {"webhook-blocks-itself", Severity::warning,
                                          "A webhook that fails closed must admit its own pods",
                                          find_webhook_blocks_itself};

}  // namespace kubestow::advise
