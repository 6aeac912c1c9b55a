#pragma once

#include <map>
#include <string>

#include "kube/kubeconfig.h"
#include "manifest/workload_kinds.h"
#include "operate/settings.h"

namespace kubestow::operate {

// The files given with `-f`: each file's text by its name, and the custom workload kinds that they describe.
struct SuppliedFiles {
  std::map<std::string, std::string> texts;
  manifest::WorkloadKinds custom_kinds;
};

// Runs `kubestow run` until SIGTERM or SIGINT. It blocks those signals, so it must be called before any other
// thread has started. Throws InputError for settings that cannot work, and waits out failures that may pass.
void run_controller(const RunSettings& settings, kube::ClusterAccess access, const SuppliedFiles& files);

}  // namespace kubestow::operate
