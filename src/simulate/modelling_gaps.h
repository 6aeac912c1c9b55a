#pragma once

#include <string>

#include "simulate/verifier.h"

namespace kubestow::simulate {

// Returns why an answer that is true of the model may not be true of the cluster, as a message for the user,
// or an empty string if no such reason is known. The caller turns an answer with a gap into `unknown`.
//
// Whether a gap matters depends on the answer. For example, a requirement that is not modelled can only keep
// more pods off nodes, so it undermines `always` but not a `never` for lack of room. Only the question's own
// workload is examined, except that all participants draw on the subnets. `loader` is that of the
// Verification, and may be cleared. `failing_webhooks` are those that the scenario may leave without a ready
// pod for good.
std::string modelling_gap(StateLoader& loader, const Answer& answer,
                          std::span<const Webhook* const> failing_webhooks);

// A webhook whose ready pods are all on the nodes that a scenario loses or drains. It works again only if the
// group of those pods recovers.
struct ExposedWebhook {
  const Webhook* webhook;
  const ReplicaGroup* backend;
};
std::vector<ExposedWebhook> exposed_webhooks(const Baseline& baseline, const Scenario& scenario);

}  // namespace kubestow::simulate
