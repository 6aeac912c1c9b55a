#pragma once

#include <map>
#include <string>

#include "kube/kubeconfig.h"
#include "manifest/workload_kinds.h"
#include "operate/settings.h"

namespace kubestow::operate {

// What `-f` has given: each file's text, and the custom kinds that they describe.
struct SuppliedFiles {
  std::map<std::string, std::string> texts;
  manifest::WorkloadKinds custom_kinds;
};

// `kubestow run`, until SIGTERM or SIGINT. It must be called before any other thread has started. Throws
// InputError for what cannot work, and waits out what may pass.
void run_controller(const RunSettings& settings, kube::ClusterAccess access, const SuppliedFiles& files);

}  // namespace kubestow::operate
